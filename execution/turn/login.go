package turn

import (
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
)

// explainLogin points to passEnv where a login may have failed because the user's
// key helper lost a secret on the way. Signing in again would not help then.
func (r *Runner) explainLogin(s Status, err error) error {
	if !contract.HasCode(err, contract.AuthRequired) || s.Traits.LoginHelper == nil {
		return err
	}
	helper := s.Traits.LoginHelper(s.cli.Env)
	if helper == "" {
		return err
	}
	var lost []string
	for _, name := range security.Withheld(r.env, nil) {
		if s.cli.Env.Get(name) == "" {
			lost = append(lost, name)
		}
	}
	advice := "Check that the command works in a terminal. A secret variable that it needs must reach coagent8, and be named in"
	if len(lost) > 0 {
		advice = "coagent8 withholds " + text.List(lost, 10) + " from that command. Name what it needs in"
	}
	failure := *contract.AsError(err)
	failure.Message = strings.Replace(failure.Message, " "+s.Traits.LoginHint, "", 1) +
		" It gets its key from your " + helper + ". " + advice + " backends." + s.Traits.ID + ".passEnv."
	return &failure
}
