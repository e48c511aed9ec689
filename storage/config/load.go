package config

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/storage"
)

const schemaVersion = 1

//go:embed config.schema.json
var configSchemaSource []byte

var configSchema = sync.OnceValue(func() *schema.Schema { return schema.New(configSchemaSource) })

// Load reads the configuration in file; builtIn lists the backends that need no
// "acp" command. A missing file gives the defaults. So does a faulty one, beside
// a CONFIG_INVALID error: they are for diagnosis, not for running turns.
func Load(file string, builtIn []string) (*Config, error) {
	data, err := storage.Read(file, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return defaults(), nil
	}
	if err != nil {
		return defaults(), contract.Errorf(contract.ConfigInvalid,
			"The configuration cannot be read (%v). Mend the file, or move it away to use the defaults.", err)
	}
	config, err := parseConfig(file, data, builtIn)
	if err != nil {
		return defaults(), err
	}
	return config, nil
}

func parseConfig(name string, data []byte, builtIn []string) (*Config, error) {
	doc, err := parseDocument(name, data)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(doc); err != nil {
		return nil, err
	}
	config := defaults()
	var synonyms struct {
		Governance struct {
			synonymLists
			Models synonymLists `json:"models"`
		} `json:"governance"`
	}
	if config.Warnings, err = doc.decode(configSchema(), config, &synonyms); err != nil {
		return nil, err
	}
	config.inFile = doc.keysSet()
	config.merge(synonyms.Governance.Models)
	config.merge(synonyms.Governance.synonymLists)
	if config.Backends == nil {
		config.Backends = map[string]Backend{}
	}
	maps.DeleteFunc(config.Backends, func(id string, _ Backend) bool { return !config.inFile["backends."+id] })
	if faults := config.unknownBackends(builtIn); faults != nil {
		return nil, doc.invalid(faults)
	}
	return config, nil
}

// checkVersion comes before validation, which would only list the newer keys.
func checkVersion(doc *document) error {
	path := []string{"schemaVersion"}
	if version, _ := strconv.ParseFloat(doc.literal(path), 64); version >= schemaVersion+1 {
		return contract.Errorf(contract.ConfigInvalid,
			"%s: schemaVersion is %v, but this coagent8 reads only version %d. Upgrade coagent8.",
			doc.place(doc.offsetOf(path)), version, schemaVersion)
	}
	return nil
}

// synonymLists are other names for the lists in Models.
type synonymLists struct {
	AlwaysAsk []string `json:"alwaysAsk"`
	NeverAsk  []string `json:"neverAsk"`
}

func (c *Config) merge(lists synonymLists) {
	add := func(key string, list *[]string, more []string) {
		for _, model := range more {
			c.inFile[key] = true
			if !slices.Contains(*list, model) {
				*list = append(*list, model)
			}
		}
	}
	add("governance.models.ask", &c.Governance.Models.Ask, lists.AlwaysAsk)
	add("governance.models.allow", &c.Governance.Models.Allow, lists.NeverAsk)
}

// unknownBackends finds the ids that name no backend, which the schema cannot.
func (c *Config) unknownBackends(builtIn []string) (faults []schema.Fault) {
	ids := slices.Sorted(maps.Keys(c.Backends))
	known := slices.Clone(builtIn)
	for _, id := range ids {
		switch {
		case c.Backends[id].ACP == nil || slices.Contains(known, id):
		case !isBackendID(id):
			faults = append(faults, schema.Fault{Path: []string{"backends", id}, Message: "cannot be a backend's id: " +
				`use small letters, digits, - and _, and neither "auto", "smart_quota" nor "none"`})
		default:
			known = append(known, id)
		}
	}
	if faults != nil {
		return faults
	}
	check := func(id string, path ...string) {
		if slices.Contains(known, id) {
			return
		}
		hint := "known: " + strings.Join(known, ", ") + `; any other needs an "acp" command under "backends"`
		if nearest := schema.Nearest(id, known); nearest != "" {
			hint = fmt.Sprintf("did you mean %q?", nearest)
		}
		faults = append(faults, schema.Fault{Path: path, Message: fmt.Sprintf("%.60q is not a known backend (%s)", id, hint)})
	}
	for _, id := range ids {
		if id != editorHost {
			check(id, "backends", id)
		}
	}
	if c.DefaultBackend != "" {
		check(c.DefaultBackend, "defaultBackend")
	}
	for i, id := range c.Routing.AllowedBackends {
		check(id, "routing", "allowedBackends", strconv.Itoa(i))
	}
	return faults
}

// isBackendID admits what is safe in a file name and in "backend:model", and is
// not already a choice where a backend is asked for.
func isBackendID(id string) bool {
	return id != "" && len(id) <= 64 && id[0] != '-' && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-_") == "" &&
		id != "auto" && id != "smart_quota" && id != "none"
}
