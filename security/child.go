package security

import (
	"slices"
	"strings"
)

const nestedVariable = "COAGENT8_NESTED_TURN"

// ChildOptions says which secrets a child may keep. A name that ends in *
// stands for every variable with that prefix.
type ChildOptions struct {
	// Vendor names the variables of the child's own vendor.
	Vendor []string
	// Pass names the variables that the user chose to pass on.
	Pass []string
}

// ChildEnv returns the environment for a child process: the parent's, marked as
// nested, less what would tie the child to the host's session or repository,
// less model vendors' keys and well-known secrets that options do not keep.
// Only Pass can keep a session's variable, and only by its exact name.
func ChildEnv(parent Env, options ChildOptions) Env {
	var passedExactly []string
	for _, name := range options.Pass {
		if !strings.HasSuffix(name, "*") {
			passedExactly = append(passedExactly, name)
		}
	}
	return parent.filter(func(name string) bool {
		switch {
		case matchesAny(name, hostSession), matchesAny(name, gitRepository):
			return matchesAny(name, passedExactly)
		case matchesAny(name, options.Vendor), matchesAny(name, options.Pass):
			return true
		}
		return !matchesAny(name, modelKeys) && !matchesAny(name, unrelatedSecrets)
	}).With(nestedVariable, "1")
}

// Withheld returns the sorted names of the secrets that are set in env, and that
// ChildEnv withholds from a check which is passed those in pass.
func Withheld(env Env, pass []string) []string {
	var names []string
	for _, entry := range env.Only(slices.Concat(modelKeys, unrelatedSecrets)...).Without(pass...) {
		if name, _, _ := strings.Cut(entry, "="); env.Get(name) != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Nested reports whether this process descends from a child of coagent8.
func (e Env) Nested() bool {
	value := e.Own("NESTED_TURN")
	return value != "" && value != "0"
}

// hostSession is what a coding agent sets for the processes of one session. In
// a child CLI these change the login, the tools or the effort, or open a channel
// back to the host.
var hostSession = []string{
	"AI_AGENT",
	"CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_*",
	"CLAUDE_AGENT_SDK_*", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_EFFORT_LEVEL",
	"CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_SSE_PORT",
	"CLAUDE_CODE_LAUNCHED_BY_*", "CLAUDE_CODE_EXECPATH",
	"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
	"CODEX_INTERNAL_ORIGINATOR_OVERRIDE",
	"ANTIGRAVITY_AGENT", "ANTIGRAVITY_CONVERSATION_ID", "ANTIGRAVITY_TRAJECTORY_ID", "ANTIGRAVITY_CSRF_TOKEN",
	"ANTIGRAVITY_LS_ADDRESS",
	"GEMINI_CLI", "GEMINI_CLI_IDE_*",
}

// gitRepository is what Git sets for a hook. A child that inherited it would
// work on the hook's repository and index, wherever it ran.
var gitRepository = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE",
	"GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
}

var modelKeys = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_ADMIN_KEY", "ANTHROPIC_CUSTOM_HEADERS",
	"ANTHROPIC_FOUNDRY_API_KEY", "CLAUDE_API_KEY", "CLAUDE_CODE_OAUTH_*", "AWS_BEARER_TOKEN_BEDROCK",
	"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "AZURE_OPENAI_API_KEY",
	"AZURE_OPENAI_AD_TOKEN", "AZURE_API_KEY",
	"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS",
	"GOOGLE_CLOUD_ACCESS_TOKEN", "ANTIGRAVITY_API_KEY",
	"CEREBRAS_API_KEY", "COHERE_API_KEY", "COPILOT_GITHUB_TOKEN", "CURSOR_API_KEY", "DASHSCOPE_API_KEY",
	"DEEPSEEK_API_KEY", "FIREWORKS_API_KEY", "GROQ_API_KEY", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN",
	"MISTRAL_API_KEY", "MOONSHOT_API_KEY", "OPENROUTER_API_KEY", "PERPLEXITY_API_KEY", "REPLICATE_API_TOKEN",
	"TOGETHER_API_KEY", "XAI_API_KEY",
}

// unrelatedSecrets lists names rather than patterns such as *_KEY, because a
// CLI's custom provider may take its key from a variable of any name.
var unrelatedSecrets = []string{
	"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_PAT", "GITHUB_PERSONAL_ACCESS_TOKEN", "GH_ENTERPRISE_TOKEN",
	"GITHUB_ENTERPRISE_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
	"GITLAB_TOKEN", "GITLAB_PRIVATE_TOKEN", "CI_JOB_TOKEN", "CI_REGISTRY_PASSWORD", "SYSTEM_ACCESSTOKEN",
	"NPM_TOKEN", "NODE_AUTH_TOKEN", "YARN_NPM_AUTH_TOKEN", "PYPI_TOKEN", "TWINE_PASSWORD", "UV_PUBLISH_TOKEN",
	"CARGO_REGISTRY_TOKEN", "GEM_HOST_API_KEY", "NUGET_API_KEY", "DOCKER_PASSWORD", "DOCKER_AUTH_CONFIG",
	"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN",
	"AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET", "GOOGLE_CREDENTIALS", "CLOUDFLARE_API_TOKEN", "CLOUDFLARE_API_KEY",
	"DIGITALOCEAN_ACCESS_TOKEN", "DIGITALOCEAN_TOKEN", "FLY_API_TOKEN", "HEROKU_API_KEY", "NETLIFY_AUTH_TOKEN",
	"VERCEL_TOKEN", "PULUMI_ACCESS_TOKEN", "TF_TOKEN_*",
	"VAULT_TOKEN", "DOPPLER_TOKEN", "BW_SESSION", "OP_SERVICE_ACCOUNT_TOKEN", "OP_SESSION_*",
	"DATABASE_URL", "PGPASSWORD", "POSTGRES_PASSWORD", "MYSQL_PWD", "MYSQL_ROOT_PASSWORD", "MONGODB_URI",
	"SLACK_TOKEN", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_WEBHOOK_URL", "DISCORD_TOKEN",
	"STRIPE_API_KEY", "STRIPE_SECRET_KEY", "SENDGRID_API_KEY", "TWILIO_AUTH_TOKEN", "SENTRY_AUTH_TOKEN",
	"DD_API_KEY", "CODECOV_TOKEN",
}
