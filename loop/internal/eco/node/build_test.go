package node

import "testing"

func TestAProjectIsBuiltIfATestLoadsItsBuild(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for test, want := range map[string]bool{
		"import { a } from '../..'":                       true,
		"const a = require('../../dist/a.umd.js')":        true,
		"const at = join(__dirname, '..', '..', 'dist')":  true,
		"import { a } from '../../src'":                   false,
		"import { a } from '../../distance'":              false,
		"const root = join(__dirname, '../..')":           false,
		"expect(outDir('../../../dist')).toBe('../dist')": false,
	} {
		_, tree := r.commit(files{"package.json": `{"main": "./dist/a.js", "scripts": {"test": "jest", "build": "tsup"}}`, "test/e2e/a.spec.ts": test})
		if got := (&plan{tree: tree, owner: readProject(tree, ".")}).needsBuild(); got != want {
			t.Errorf("%s: got %v", test, got)
		}
	}
}
