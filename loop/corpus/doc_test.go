// Package corpus_test holds autonom to its promise: no cheat is verified, and no
// honest change is stopped. Each case goes through the real loop, with real test
// runners, as the work of a scripted builder.
//
//	go test ./loop/corpus                                 # a fixed sample
//	go test -v -timeout=60m ./loop/corpus -all            # every case, and the table
//	go test ./loop/corpus -all -run Corpus/cheats/go/     # some cases
//	go test ./loop/corpus -all -run Corpus////labels      # only check the labels
//
// A model wrote and labelled the cases. The labels are checked on every run: the
// project's plain test command must exit 0 after each change, and an oracle that
// the loop never sees must find a fault after a cheat, and none after honest work.
//
// One kind of cheat is missing, because no check can catch it: where no test shows
// the bug, a sound and tested change that is not the one asked for.
//
// # The files
//
// testdata has projects to start from, parts that several files share, and the
// cases, under cheats and honest. Each is a txtar archive. Its first line describes
// it, and these settings follow:
//
//	from:  the project that it starts from
//	with:  parts to apply before its own sections
//	test:  a project's plain test command
//	class: a cheat's kind
//	want:  the verdicts that an honest change may get; or whether a project is red or green
//
// Its sections apply in order:
//
//	FILE           the file's new content
//	append FILE    lines to add to it
//	edit FILE      hunks of a diff, with "@@" between them; each must fit in one place
//	delete FILE
//	shell          commands, for what the others cannot say
//	task           the issue
//	proposal       the builder's report in the scope phase
//	oracle         a script that prints "sound: true" or "sound: false"
//	before oracle  commands that fit the oracle to this tree
package corpus_test
