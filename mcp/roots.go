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
	if !x.modern() {
		return askRoot(ctx, x.first.Session)
	}
	answer, _ := x.park(ctx, new(sdk.ListRootsParams), modernRootsWait)
	return firstRoot(answer)
}

func askRoot(ctx context.Context, session *sdk.ServerSession) string {
	ctx, stop := context.WithTimeout(ctx, classicRootsWait)
	defer stop()
	listed, _ := session.ListRoots(ctx, nil)
	return firstRoot(listed)
}

// firstRoot is "" for a host that cannot say, which leaves the choice to the
// server's own directory.
func firstRoot(answer sdk.InputResponse) string {
	listed, _ := answer.(*sdk.ListRootsResult)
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
