package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/internal/contract"
)

// confirmation is the user's consent to a previewed change.
type confirmation struct {
	yes bool
	// digest is nil without --apply, so that an empty one is refused.
	digest *string
}

func confirmFlags(command *cobra.Command) *confirmation {
	c := new(confirmation)
	command.Flags().BoolVarP(&c.yes, "yes", "y", false, "make the change without asking")
	command.Flags().Func("apply", "make the change that was previewed with this `DIGEST`, unless anything has changed since", func(digest string) error {
		c.digest = new(strings.TrimSpace(digest))
		return nil
	})
	command.MarkFlagsMutuallyExclusive("yes", "apply")
	return c
}

// confirm is true on --yes, the matching digest or a yes at the terminal. When
// it is false, the caller prints the preview with its --apply command.
func (c *confirmation) confirm(ctx context.Context, preview, digest string) (bool, error) {
	if c.digest != nil && *c.digest != digest {
		return false, contract.Errorf(contract.ApplyConflict,
			"The digest does not match: something has changed since that preview, or it was of another command. Nothing was done. Run the command without --apply for a new preview.")
	}
	if c.yes || c.digest != nil {
		return true, nil
	}
	user := findKeyboard()
	if user == nil {
		return false, nil
	}
	fmt.Fprintln(os.Stderr, strings.TrimRight(preview, "\n"))
	word, ok := user.prompt(ctx, "Make these changes? [y]es or [N]o: ")
	if ctx.Err() != nil {
		return false, contract.AsError(ctx.Err())
	}
	return ok && (word == "y" || word == "yes"), nil
}
