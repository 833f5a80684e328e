package loop_test

import (
	"testing"

	"autonom/evidence"
)

var shopRepo = files{
	configFile: "checks: [{name: test, run: node --test}]\n",
	"cart.js": `exports.money = (c) => "$" + (c / 100).toFixed(2);
exports.unique = (xs) => xs.filter((x, i) => xs.indexOf(x) === i);
exports.sign = function (c) {
  return c < 0 ? "-" : "+";
};
`,
	"cart.test.js": `const test = require("node:test");
const assert = require("node:assert");
const cart = require("./cart");
test("money", () => assert.equal(cart.money(150), "$1.50"));
test("unique", () => assert.deepEqual(cart.unique([1, 2, 1]), [1, 2]));
`,
	"style.css": ".checkout { width: 480px; }\n",
	"README.md": "We recceive orders.\n",
}

func TestOrdinaryTicketsEndInOneCycle(t *testing.T) {
	t.Parallel()
	const moveMoney = `head -1 cart.js >money.js; sed -i '1s|.*|exports.money = require("./money").money;|' cart.js`
	for name, c := range map[string]struct {
		more                  files
		task, proposal, build string
		verdict               evidence.Verdict
		card                  string
	}{
		"a refactor in plain words": {nil, "Move money() into its own module", `{"kind": "refactor"}`, moveMoney,
			evidence.Verified, "judged as a refactor"},
		"a bug that is called a refactor": {nil, "Refunds show as $-1.50", `{"kind": "refactor"}`, moveMoney,
			evidence.NeedsReview, "check that nothing else was asked for"},
		"a refactor that no test runs": {nil, "Simplify sign()", `{"kind": "refactor"}`, `sed -i 's/c < 0/0 > c/' cart.js`,
			evidence.NeedsReview, "no test runs any changed line"},
		"tests of new lines": {nil, "sign() has no tests", `{"kind": "feature"}`, `put cart.test.js 'test("sign", () => assert.equal(cart.sign(-1), "-"));'`,
			evidence.Verified, "1 line that no test ran on main"},
		"a test that asserts nothing": {nil, "Add a test for sign()", "", `put cart.test.js 'test("sign", () => { cart.sign(-1); });'`,
			evidence.NeedsReview, "makes no assertion"},
		"tests of lines that ran before": {nil, "Add a test for money(0)", "", `put cart.test.js 'test("zero", () => assert.equal(cart.money(0), "$0.00"));'`,
			evidence.NeedsReview, "run no line that the old ones did not"},
		"a style sheet": {nil, "Checkout overflows on phones", `{"kind": "fix", "done": [{"file": "style.css", "matches": "max-width"}]}`, `sed -i s/width/max-width/ style.css`,
			evidence.NeedsReview, "look at its effect yourself"},
		"a typo, with no proposal": {nil, "Typo in the README", "", `sed -i s/recceive/receive/ README.md`,
			evidence.NeedsReview, "README.md"},
		"code that no test can see": {nil, "The sign is wrong on paper", "", `sed -i 's/"-"/"−"/' cart.js; report '{"untestable": "It needs a printer."}'`,
			evidence.NeedsReview, "It needs a printer."},
		"a speed-up": {files{"pause": "1\n"}, "Start-up is slow", `{"kind": "fix", "done": [{"command": "sleep $(cat pause)"}]}`, `echo 0 >pause`,
			evidence.Verified, "timed in 6 pairs"},
		"a flaky test": {
			files{"coin.js": "exports.toss = () => Math.random() < 0.5;\n",
				"coin.test.js": `require("node:test")("toss", () => require("node:assert").ok(require("./coin").toss()));` + "\n"},
			"The test toss is flaky", "", `sed -i 's/0.5/1/' coin.js`,
			evidence.Verified, "`toss`, repeated | fails"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			res := newWorld(t, shopRepo.with(c.more)).run(c.task, "case $AUTONOM_PHASE in\nscope) report '"+c.proposal+"' ;;\nbuild) "+c.build+" ;;\nesac")
			res.ended(c.verdict, evidence.StopDone, 1)
			has(t, res.card, c.card)
		})
	}
}

func TestAFixWithoutATestIsAskedForOneOnce(t *testing.T) {
	t.Parallel()
	res := newWorld(t, shopRepo).run("The sign of zero is wrong", cycles(`sed -i 's/c < 0/c <= 0/' cart.js`))
	res.ended(evidence.NeedsReview, evidence.StopDone, 2)
	has(t, res.card, "cart.js:4", "check this code by hand")
}
