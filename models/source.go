package models

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"coagent8/models/internal/pricelist"
	"coagent8/security"
)

const modelsDev = "models.dev"

// priceSource is where prices come from. With neither url nor file, the setting
// is not valid.
type priceSource struct {
	url, file string
	// name may be shown. Of a URL it has only the host: any other part can hold a key.
	name string
}

func priceSourceOf(env security.Env) priceSource {
	setting := strings.TrimSpace(env.Own("PRICES_URL"))
	if setting == "" {
		setting = pricelist.ModelsDevURL
	}
	if !strings.Contains(setting, "://") && !strings.HasPrefix(strings.ToLower(setting), "file:") {
		return fileSource(env.ExpandHome(setting))
	}
	address, err := url.Parse(setting)
	switch {
	case err != nil:
	case (address.Scheme == "http" || address.Scheme == "https") && address.Host != "":
		return priceSource{url: setting, name: address.Host}
	case address.Scheme == "file" && address.Path != "":
		if filepath.VolumeName(address.Host) != "" { // file://C:/folder
			return fileSource(address.Host + address.Path)
		}
		if address.Host != "" && address.Host != "localhost" {
			break
		}
		if onDrive := address.Path[1:]; filepath.VolumeName(onDrive) != "" { // file:///C:/folder
			return fileSource(onDrive)
		}
		return fileSource(address.Path)
	}
	return priceSource{}
}

func fileSource(path string) priceSource {
	path = filepath.FromSlash(path)
	return priceSource{file: path, name: security.Clean(path)}
}

// stem starts the names of a URL's files, so that hosts with different settings
// neither use nor replace each other's prices.
func (s priceSource) stem() string {
	sum := sha256.Sum256([]byte(s.url))
	return fmt.Sprintf("prices-%x", sum[:6])
}
