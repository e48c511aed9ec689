//go:build live

package checks

import "testing"

func TestLiveAnNpmPackagePassesConfined(t *testing.T) {
	options := confined(t, "npm test", `test -n "$(ls ~/.npm/_cacache)"`)
	// Unlike a folder, a packed dependency goes through npm's cache.
	options.Prepare = "npm pack --offline ./packed && npm install --offline && npm ci --offline"
	writeFiles(t, options.Dir, map[string]string{
		"package.json": `{"name": "app", "version": "1.0.0", "scripts": {"test": "node test.js"},
			"dependencies": {"linked": "file:linked", "packed": "file:packed-1.0.0.tgz"}}`,
		"test.js":             `require("assert").equal(require("linked") + require("packed"), 3)`,
		"linked/package.json": `{"name": "linked", "version": "1.0.0"}`,
		"linked/index.js":     "module.exports = 1",
		"packed/package.json": `{"name": "packed", "version": "1.0.0"}`,
		"packed/index.js":     "module.exports = 2",
	})
	wantAll(t, options, Pass)
}
