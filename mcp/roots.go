package mcp

import (
	"context"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// Some hosts declare roots and never answer.
	classicRootsWait = 2 * time.Second
	modernRootsWait  = time.Minute
)

// root returns the host's first folder, or "".
func (x *exchange) root(ctx context.Context) string {
	if x.capabilities().RootsV2 == nil {
		return ""
	}
	// A host that cannot say leaves the choice to the server's own directory.
	var listed *sdk.ListRootsResult
	if x.modern() {
		answer, _ := x.park(ctx, new(sdk.ListRootsParams), modernRootsWait)
		listed, _ = answer.(*sdk.ListRootsResult)
	} else {
		ctx, stop := context.WithTimeout(ctx, classicRootsWait)
		defer stop()
		listed, _ = x.first.Session.ListRoots(ctx, nil)
	}
	if listed == nil {
		return ""
	}
	for _, root := range listed.Roots {
		if root != nil && strings.HasPrefix(root.URI, "file://") {
			return folderOf(root.URI)
		}
	}
	return ""
}

func folderOf(uri string) string {
	// Not url.Parse: some hosts do not escape the path, so # and ? are part of it.
	path := strings.TrimPrefix(strings.TrimPrefix(uri, "file://"), "localhost")
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if runtime.GOOS == "windows" {
		if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
			path = drive
		} else if !strings.HasPrefix(path, "/") {
			path = "//" + path
		}
	}
	return filepath.FromSlash(path)
}
