package setup

import (
	"slices"
	"strings"

	"coagent8/security"
	"coagent8/skills"
)

// ownVariables follow COAGENT8_, in either spelling. Without NESTED_TURN, a
// child Codex could start a server that does not know it is nested.
const ownVariables = "DIR CONFIG HISTORY PRICES_URL SYSTEM_ROOT NESTED_TURN DEBUG RUN_REPOSITORY_HOOKS"

// proxyVariables are read in either case.
const proxyVariables = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY"

const systemVariables = `
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS`

// knownVariables stand in for a backend's prefixes, since Codex takes only whole
// names. A name that is not set today may be tomorrow, so the list is fixed.
const knownVariables = `
	OPENAI_API_KEY OPENAI_BASE_URL OPENAI_ORGANIZATION OPENAI_PROJECT
	AZURE_OPENAI_API_KEY AZURE_OPENAI_ENDPOINT CODEX_OSS_BASE_URL CODEX_OSS_PORT
	ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_MODEL
	ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL
	ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_VERTEX_PROJECT_ID
	ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_BASE_URL ANTHROPIC_FOUNDRY_RESOURCE
	CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_USE_MANTLE
	CLAUDE_CODE_USE_ANTHROPIC_AWS CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD
	CLAUDE_CODE_SKIP_BEDROCK_AUTH CLAUDE_CODE_SKIP_VERTEX_AUTH CLAUDE_CODE_SKIP_FOUNDRY_AUTH
	CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS
	CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY CLAUDE_CODE_CLIENT_KEY_PASSPHRASE
	GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_GENAI_USE_VERTEXAI
	GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION CLOUDSDK_CONFIG
	AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
	AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK
	AWS_ROLE_ARN AWS_ROLE_SESSION_NAME AWS_WEB_IDENTITY_TOKEN_FILE AWS_STS_REGIONAL_ENDPOINTS AWS_CA_BUNDLE
	AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_CONTAINER_CREDENTIALS_FULL_URI
	AWS_CONTAINER_AUTHORIZATION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AWS_EC2_METADATA_DISABLED
	AZURE_CLIENT_ID AZURE_CLIENT_SECRET AZURE_TENANT_ID`

// agentVariables are the logins and homes of the ACP agents, which can be added
// to the configuration at any time.
const agentVariables = `
	GEMINI_API_KEY GEMINI_CLI_HOME GEMINI_MODEL GEMINI_FORCE_FILE_STORAGE GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL
	GOOGLE_GENAI_USE_VERTEXAI GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION
	OPENCODE_API_KEY OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH
	QWEN_API_KEY QWEN_HOME QWEN_MODEL DASHSCOPE_API_KEY
	COPILOT_GITHUB_TOKEN COPILOT_HOME COPILOT_MODEL COPILOT_OFFLINE COPILOT_AUTO_UPDATE
	COPILOT_PROVIDER_BASE_URL COPILOT_PROVIDER_TYPE COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BEARER_TOKEN COPILOT_PROVIDER_WIRE_API
	CURSOR_API_KEY KIMI_API_KEY KIMI_BASE_URL MOONSHOT_API_KEY`

// agentPrefixes find a key that has a name of the user's own choosing.
const agentPrefixes = "GEMINI_* OPENCODE_* QWEN_* DASHSCOPE_* COPILOT_* CURSOR_* KIMI_* MOONSHOT_*"

// pins returns the values that go into every entry, since a host started from
// a desktop has none of the shell's variables. An empty one is taken out.
func (r *run) pins() map[string]string {
	pins := map[string]string{}
	for own, path := range map[string]string{"DIR": r.paths.Data, "CONFIG": r.paths.File} {
		if r.Env.Own(own) != "" {
			pins["COAGENT8_"+own] = path
		}
	}
	// An entry outranks the shell, so a pinned "on" would record what a shell has switched off.
	if history := strings.TrimSpace(r.Env.Own("HISTORY")); strings.EqualFold(history, "off") {
		pins["COAGENT8_HISTORY"] = "off"
	} else if history != "" {
		pins["COAGENT8_HISTORY"] = ""
	}
	for _, client := range Clients() {
		if variable := skills.HomeVariable(client); variable != "" && r.Env.Get(variable) != "" {
			pins[variable] = r.Env.Get(variable)
		}
	}
	return pins
}

// forwarded names the variables that we and our children need from a host's environment.
func (r *run) forwarded() []string {
	names := strings.Fields(systemVariables + agentVariables + " " + proxyVariables + " " + strings.ToLower(proxyVariables))
	for _, name := range expand(strings.Fields(agentPrefixes), r.Env) {
		if strings.HasSuffix(name, "_KEY") {
			names = append(names, name)
		}
	}
	for own := range strings.FieldsSeq(ownVariables) {
		names = append(names, "COAGENT8_"+own, "coagent8_"+own)
	}
	known := security.Env(strings.Fields(knownVariables))
	for _, traits := range r.Backends {
		names = append(names, traits.PathVariable)
		if traits.Variables != nil {
			names = append(names, expand(traits.Variables(r.Env), known)...)
		}
	}
	for _, backend := range r.config.Backends {
		names = append(names, expand(backend.PassEnv, slices.Concat(known, r.Env))...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// expand replaces each pattern that ends in * with the names in among that it matches.
func expand(patterns []string, among security.Env) []string {
	names := slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return strings.HasSuffix(pattern, "*") })
	for _, variable := range among.Only(patterns...) {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	return names
}
