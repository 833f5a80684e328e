package bump

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/google/licensecheck"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// maxText is how many bytes of a licence, a changelog or a release's notes are read.
const maxText = 2 << 20

var (
	licenceName = lazy.Compile(`(?i)(^|[-_. ])((un)?licen[cs](es?|ing)|copying\d?|copyright|patents|eula|terms)($|[-_. \d])`)
	licenceDir  = lazy.Compile(`(?i)^licen[cs]es?$`)
	notProse    = lazy.Compile(`(?i)\.(go|[cm]?[jt]sx?|map|json|ya?ml|toml|py|rs|sh|c|h|css|svg|png|tm?pl|header|csv)$|header|template|^\.|^(authors|contributors)\b`)
	notShipped  = lazy.Compile(`(?i)^(\..+|_.*|node_modules|testdata|tests?|fixtures?|examples?|docs?|website)$`)
	borrowed    = lazy.Compile(`(?i)(third|3rd)[-_ ]?party`)
	permissive  = lazy.Compile(`^(MIT|0?BSD|Apache|ISC|Zlib|Unlicense|CC0|CC-BY-\d|BSL-1|BlueOak|Python|PSF|Unicode|WTFPL|OFL|GooglePatent)`)

	// bundledHeading starts the notices of other people's code that a bundler appends to a package's own licence.
	bundledHeading = lazy.Compile(`(?im)^#+ *(licen[cs]es of )?(bundled|third[- ]party) (dependencies|licen[cs]es|software|notices)`)

	holder = lazy.Compile(`(?m)^\W*(?:(?i:(?:portions |original work |modified work |spdx-file)?copyright(?:text)?)\b\s*(?:\([cC]\)|©|[\d:\[{<]|[A-Z][a-z]|\S+$)|(?:©|\([cC]\))\s*\d{4}|(?i:all rights reserved)).*`)
	// binding is the wording of a right or a duty.
	binding = lazy.Compile(`(?i)\b(may|must|shall|cannot|not|only|except|unless|prohibit\w*|forbid\w*|restrict\w*|permit\w*|permission|` +
		`grant\w*|requir\w*|conditions?|subject to|agrees?|(non-?)?commercial\w*|fees?|pay|paid|royalt\w*|terminat\w*|revo[kc]\w*|proprietary|exclu[ds]\w*)\b`)
	sentenceEnd = lazy.Compile(`[.!?]\s|\n\s*\n`)
	word        = lazy.Compile(`[\pL\pN]+`)
	noWording   = lazy.Compile(`\b(19|20)\d\d\b|https?://\S+`)
	expression  = lazy.Compile(`(?i)[()]|\s(or|and|with)\s`)
)

// terms is what a package's licence files and its manifest say.
type terms struct {
	ids    map[string]bool
	other  map[string]bool // the wording that is part of no known licence
	choice bool            // the manifest offers a choice of licences
	// declared is what the manifest says, and labels are the ids that no file bears out.
	declared string
	labels   []string
}

// Licence compares the terms of two versions of a package by their content.
// Names of files, layout, years and holders make no difference. A licence in a
// subdirectory, or among those of third parties or bundled code, counts unless it is permissive.
func Licence(before, after fs.FS) evidence.Shift {
	if before == nil || after == nil {
		return evidence.Shift{}
	}
	was, err := readTerms(before)
	if err != nil {
		return evidence.Shift{}
	}
	is, err := readTerms(after)
	if err != nil {
		return evidence.Shift{}
	}
	// The files are what counts, if a manifest only begins to put a permissive name to them.
	if was.declared == "" && len(was.ids) > 0 {
		maps.DeleteFunc(is.ids, func(id string, _ bool) bool {
			return !was.ids[id] && slices.Contains(is.labels, id) && permissive.MatchString(id)
		})
	}
	relicensed := !maps.Equal(was.ids, is.ids)
	reworded := !relicensed && !maps.Equal(was.other, is.other)
	shift := evidence.Shift{Known: true, Old: was.describe(reworded), New: is.describe(reworded)}
	shift.Changed = relicensed || reworded || was.choice && !is.choice && len(is.ids) > 1
	return shift
}

// describe names the licences, and tells other wording apart by a checksum if that is what differs.
func (t terms) describe(reworded bool) string {
	join := " AND "
	if t.choice {
		join = " OR "
	}
	text := strings.Join(slices.Sorted(maps.Keys(t.ids)), join)
	if len(t.other) > 0 && (reworded || text == "") {
		sum := crc32.ChecksumIEEE([]byte(strings.Join(slices.Sorted(maps.Keys(t.other)), "\n")))
		text = strings.TrimPrefix(fmt.Sprintf("%s AND unrecognised terms (%08x)", text, sum), " AND ")
	}
	return plain(cmp.Or(text, "none"))
}

func readTerms(pkg fs.FS) (terms, error) {
	t := terms{ids: map[string]bool{}, other: map[string]bool{}}
	declared, named := declaredLicence(pkg)
	err := fs.WalkDir(pkg, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && notShipped.MatchString(entry.Name()) && file != "." {
			return fs.SkipDir
		}
		dir, name := path.Dir(file), entry.Name()
		gathered := licenceDir.MatchString(dir)
		if !entry.Type().IsRegular() || file != named && (notProse.MatchString(name) || !gathered && !licenceName.MatchString(name)) {
			return nil
		}
		text, err := readText(pkg, file)
		if at := bundledHeading.FindStringIndex(text); at != nil && at[0] > 0 {
			t.add(text[at[0]:], false)
			text = text[:at[0]]
		}
		t.add(text, file == named || (dir == "." || gathered) && !borrowed.MatchString(name))
		return err
	})

	inFiles := slices.Collect(maps.Keys(t.ids))
	t.declared, t.choice = declared, strings.Contains(strings.ToUpper(declared), " OR ")
	for _, id := range expression.Split(declared, -1) {
		id = strings.TrimSuffix(strings.TrimSpace(id), "-only")
		// A manifest may say loosely what a file says exactly: "BSD", "Apache 2".
		loose := strings.ReplaceAll(strings.ReplaceAll(wording(id), "license", ""), " ", "")
		if id != "" && !slices.ContainsFunc(inFiles, func(exact string) bool {
			return strings.HasPrefix(strings.ReplaceAll(wording(exact), " ", ""), loose)
		}) {
			t.ids[id], t.labels = true, append(t.labels, id)
		}
	}
	return t, err
}

// add takes in one file, which holds the package's own terms or those of a part.
func (t terms) add(text string, own bool) {
	rest, end := "", 0
	text = holder.ReplaceAllStringFunc(strings.ReplaceAll(text, "\r", ""), func(line string) string {
		if binding.MatchString(line) {
			rest += line + "\n\n" // or it would pass for part of the licence below it
			return line
		}
		return ""
	})
	matches := slices.DeleteFunc(scan([]byte(text)), func(m licensecheck.Match) bool { return m.IsURL })
	for _, m := range matches {
		if own || !permissive.MatchString(m.ID) {
			t.ids[strings.TrimSuffix(m.ID, "-only")] = true
		}
		rest, end = rest+text[end:max(m.Start, end)]+"\n\n", m.End
	}
	if !own {
		return
	}
	if len(matches) == 0 && wording(text) != "" {
		t.other[wording(text)] = true
		return
	}
	// Beside a known licence stand titles, names and pointers, which bind nobody.
	for _, sentence := range sentenceEnd.Split(rest+text[end:], -1) {
		if words := wording(sentence); binding.MatchString(words) {
			t.other[words] = true
		}
	}
}

// commonLicences takes a fraction of the seconds that it takes to prepare for all licences.
var commonLicences = sync.OnceValues(func() (*licensecheck.Scanner, error) {
	return licensecheck.NewScanner(slices.DeleteFunc(licensecheck.BuiltinLicenses(), func(l licensecheck.License) bool {
		return !slices.Contains([]string{"MIT", "ISC", "BSD-2-Clause", "BSD-3-Clause", "Apache-2.0", "MPL-2.0", "GooglePatentsFile"}, l.ID)
	}))
})

func scan(text []byte) []licensecheck.Match {
	const whole = 95 // per cent; the rest may be a title
	if common, err := commonLicences(); err == nil {
		if found := common.Scan(text); found.Percent >= whole {
			return found.Match
		}
	}
	return licensecheck.Scan(text).Match
}

func wording(text string) string {
	return strings.Join(word.FindAllString(strings.ToLower(noWording.ReplaceAllString(text, "")), -1), " ")
}

var (
	crateLicence = lazy.Compile(`(?m)^license *= *"([^"]+)"`)
	// wheelLicence takes the older field, which is free text, only where that looks like an identifier.
	wheelLicence = lazy.Compile(`(?m)^License-Expression: *(.+)|^License: *([A-Z][\w.]*-[\w.+-]+|MIT|ISC)\s*$`)
)

// declaredLicence gives the licence expression of a package's manifest, or the file to which it points.
func declaredLicence(pkg fs.FS) (expr, file string) {
	crate, _ := readText(pkg, "Cargo.toml")
	wheel, _ := readText(pkg, "METADATA")
	if m := wheelLicence.FindStringSubmatch(wheel); m != nil {
		return strings.TrimSpace(m[1] + m[2]), ""
	}
	if m := crateLicence.FindStringSubmatch(crate); m != nil {
		return strings.ReplaceAll(m[1], "/", " OR "), ""
	}
	var manifest struct{ License, Licenses any }
	text, _ := readText(pkg, "package.json")
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest) // then it declares nothing
	expr = cmp.Or(licenceField(manifest.License), licenceField(manifest.Licenses))
	if file, ok := strings.CutPrefix(expr, "SEE LICENSE IN "); ok {
		return "", path.Clean(file)
	}
	return expr, ""
}

func licenceField(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case map[string]any:
		return licenceField(value["type"])
	case []any:
		var each []string
		for _, v := range value {
			each = append(each, licenceField(v))
		}
		return strings.Join(each, " OR ")
	}
	return ""
}

func readText(pkg fs.FS, file string) (string, error) {
	f, err := pkg.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxText))
	return string(data), err
}

var wholePermissive = lazy.Compile(`^(MIT(-0)?|0BSD|BSD-[23]-Clause|Apache-2\.0|ISC|Zlib|Unlicense|CC0-1\.0|BlueOak-1\.0\.0)$`)

// isPermissive reports whether described terms hold only licences that ask for no more than a notice.
func isPermissive(described string) bool {
	ids := strings.Split(strings.ReplaceAll(described, " OR ", " AND "), " AND ")
	return !slices.ContainsFunc(ids, func(id string) bool { return !wholePermissive.MatchString(id) })
}
