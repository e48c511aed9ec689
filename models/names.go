package models

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var bedrockID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[a-z-]+\.)?(?:anthropic|openai)\.(.+?)(?:-v\d+(?::\d+)?|-\d+:\d+)?$`)
})

// makersName returns the maker's own id for a model as a cloud or an agent spells
// it: us.anthropic.NAME-v1:0, NAME@DATE, PROVIDER/NAME or NAME(PROVIDER). resold says
// that the provider sets prices of its own.
func makersName(id string) (name string, resold bool) {
	name = plain(id)
	if before, _, found := strings.Cut(name, "("); found {
		name, resold = before, true
	}
	if provider, _, found := strings.Cut(name, "/"); found {
		name = name[strings.LastIndexByte(name, '/')+1:]
		resold = resold || !strings.HasPrefix(provider, "arn:") && !slices.Contains([]string{
			"anthropic", "openai", "google", "models", "amazon-bedrock", "google-vertex", "google-vertex-anthropic",
		}, provider)
	}
	if before, version, found := strings.Cut(name, "@"); found {
		if name = before; isDate(version) {
			name += "-" + version
		}
	}
	if strings.Contains(name, "anthropic.") || strings.Contains(name, "openai.") {
		name = bedrockID().ReplaceAllString(name, "$1")
	}
	if strings.HasPrefix(name, "claude-") {
		name = strings.ReplaceAll(name, ".", "-")
	}
	return name, resold
}

// Same reports whether two ids are spellings of one model: by alias, provider, date,
// option or effort.
func (c Catalog) Same(a, b string) bool {
	bare := func(id string) string {
		name, _ := makersName(strings.ToLower(c.Resolve(plain(c.Resolve(id, "")), "")))
		if cut := len(name) - len("-YYYY-MM-DD"); cut > 0 && name[cut] == '-' && isDate(strings.ReplaceAll(name[cut:], "-", "")) {
			name = name[:cut]
		}
		// Not an effort that the catalog does not know as one: NAME-max may be another model.
		name = strings.TrimSuffix(c.family(name), "-preview")
		if dash := strings.LastIndexByte(name, '-'); dash >= 0 && isDate(name[dash+1:]) {
			name = name[:dash]
		}
		return name
	}
	return bare(a) == bare(b)
}
