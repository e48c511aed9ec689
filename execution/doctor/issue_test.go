package doctor

import "testing"

func TestHomePathsAreHidden(t *testing.T) {
	for _, c := range []struct{ home, private, want string }{
		{"/root", "/root/a, /rootfs and /root", "~/a, /rootfs and ~"},
		{"/home/al", "/home/alice/a file:///home/al/b", "~/a file://~/b"},
		{`C:\Users\Ann Lee`, `c:/users/ann lee/a "C:\\Users\\Ann Lee\\b"`, `~/a "~\\b"`},
		{"/srv/zoë", "in /srv/zoë/a.", "in ~/a."},
		{"/", "/usr/bin, GET /users/7, v1.2", "/usr/bin, GET /users/7, v1.2"},
		{"", "a.b /mnt/c/Users/ann/a", "a.b ~/a"},
	} {
		if got := homePattern(c.home).ReplaceAllLiteralString(c.private, "~"); got != c.want {
			t.Errorf("with home %q: got %q, want %q", c.home, got, c.want)
		}
	}
}
