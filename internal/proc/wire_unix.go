//go:build unix

package proc

import (
	"io"
	"slices"
	"strings"
)

// What an owner and its supervisor agree on. After an upgrade on macOS the supervisor is a newer build than the
// owner, so a change here needs a new supervisorName, and the old one must keep working.
//
// The owner writes the command to the lifeline, then orders of one byte each; EOF means that the owner is dead.
// The supervisor reports three numbers: the errno of the start and the child's pid and, once the tree is gone, the
// child's wait status. The command does not travel as the supervisor's own arguments and environment, where GODEBUG
// or a loader variable would act on it and a kill by command line would match it.
const supervisorName = "coagent8-supervisor"

// confinerName is the Path of a command that asks for the confiner, with the writable paths as its arguments. The
// real command follows on the lifeline, then one whose arguments are the unreadable paths, and the confiner reads both.
const confinerName = "coagent8-confiner"

// The supervisor's descriptors after the child's three standard streams.
const (
	lifelineFD = 3 + iota
	reportFD
	holdFD
)

const (
	orderTerminate = 'T'
	orderKill      = 'K'
)

func appendNumber(data []byte, n uint32) []byte {
	return append(data, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
}

func readNumber(source io.Reader) (uint32, error) {
	var b [4]byte
	_, err := io.ReadFull(source, b[:])
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24, err
}

func encodeStart(spec Spec) []byte {
	if len(spec.Writable) == 0 && (len(spec.Unreadable) == 0 || !CanFence()) {
		return encodeCommand(spec)
	}
	return slices.Concat(encodeCommand(Spec{Path: confinerName, Dir: spec.Dir, Args: spec.Writable}),
		encodeCommand(spec), encodeCommand(Spec{Args: spec.Unreadable}))
}

// encodeCommand writes the number of arguments, a length, and that many bytes of NUL-separated strings.
func encodeCommand(spec Spec) []byte {
	text := strings.Join(slices.Concat([]string{spec.Path, spec.Dir}, spec.Args, spec.Env), "\x00")
	header := appendNumber(appendNumber(nil, uint32(len(spec.Args))), uint32(len(text)))
	return append(header, text...)
}

func readCommand(source io.Reader) (Spec, error) {
	count, err := readNumber(source)
	if err != nil {
		return Spec{}, err
	}
	size, err := readNumber(source)
	if err != nil {
		return Spec{}, err
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(source, text); err != nil {
		return Spec{}, err
	}
	fields := strings.Split(string(text), "\x00")
	if len(fields) < 2+int(count) {
		return Spec{}, io.ErrUnexpectedEOF
	}
	return Spec{Path: fields[0], Dir: fields[1], Args: fields[2 : 2+count], Env: fields[2+count:]}, nil
}
