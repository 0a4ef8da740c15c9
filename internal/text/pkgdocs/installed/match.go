package installed

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
)

// wanted is a name as the caller gave it.
type wanted struct {
	ecosystem     Ecosystem
	name, version string
}

func parseWanted(text string) (wanted, error) {
	w := wanted{name: strings.TrimSpace(text)}
	if prefix, rest, ok := strings.Cut(w.name, ":"); ok && slices.Contains([]Ecosystem{NPM, Go, Python, Cargo}, Ecosystem(prefix)) {
		w.ecosystem, w.name = Ecosystem(prefix), rest
	}
	if at := strings.LastIndexByte(w.name, '@'); at > 0 {
		w.name, w.version = w.name[:at], w.name[at+1:]
	}
	w.name, w.version = strings.TrimSuffix(w.name, "/"), strings.TrimSuffix(strings.TrimLeft(w.version, "^~="), ".x")
	if strings.HasPrefix(w.name, "node:") {
		w.name = "@types/node"
	}
	if strings.Contains(strings.ReplaceAll(w.name, "::", ""), ":") {
		return w, fault.Usage("%q is not a package's name. Only npm:, go:, python: or cargo: may stand before it", text)
	}
	if !filepath.IsLocal(w.name) || strings.Contains(w.name, "..") {
		return w, fault.Usage("%q is not a package's name. Give it as it is imported, such as zod or github.com/spf13/cobra", text)
	}
	return w, nil
}

// match is a listing that a name could mean.
type match struct {
	listing
	isShort  bool
	sub      string // the rest of the name, which is a sub-package
	distance int
}

// fold makes names equal that differ only as PyPI and Cargo allow.
func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

func (w wanted) match(l listing, distance int) (match, bool) {
	if w.ecosystem != "" && w.ecosystem != l.ecosystem {
		return match{}, false
	}
	name := w.name
	if l.ecosystem == Python || l.ecosystem == Cargo {
		name = strings.NewReplacer("::", "/", ".", "/").Replace(name)
	}
	for i, known := range l.names() {
		m := match{listing: l, isShort: i > 0, distance: distance}
		m.direct = l.direct || l.standard && !m.isShort
		if fold(known) == fold(w.name) || fold(known) == fold(name) {
			return m, true
		}
		if len(name) > len(known) && fold(name[:len(known)+1]) == fold(known)+"/" && !l.standard {
			m.sub = name[len(known)+1:]
			return m, true
		}
	}
	return match{}, false
}

func (m match) compare(other match) int {
	rank := func(isWorse bool) int {
		if isWorse {
			return 1
		}
		return 0
	}
	return cmp.Or(
		len(m.sub)-len(other.sub),
		rank(!m.direct)-rank(!other.direct),
		rank(m.isShort)-rank(other.isShort),
		m.distance-other.distance,
	)
}

// choose opens the best matches. A worse one never stands in for one that is missing, as it may be another version.
func (s *finder) choose() (Package, error) {
	w, matches := s.wanted, s.matches
	if w.version == "" {
		matches = withoutHidden(matches)
	}
	slices.SortStableFunc(matches, match.compare)
	var found, otherVersions []Package
	var failure error
	var best *match
	for _, m := range matches {
		if best != nil && m.compare(*best) > 0 {
			break
		}
		pkg, err := s.openSub(m)
		if err == nil && !hasVersion(pkg.Version, w.version) {
			otherVersions = append(otherVersions, pkg)
			continue
		}
		best = &m
		if err != nil {
			failure = err
		} else if !slices.ContainsFunc(found, func(p Package) bool { return p.fullName() == pkg.fullName() }) {
			found = append(found, pkg)
		}
	}
	switch {
	case len(found) == 1:
		return s.withOtherVersions(found[0], matches), nil
	case len(found) > 1:
		return Package{}, fault.Usage("%s is ambiguous in this project. Name one of:\n%s", w.name, listPackages(found))
	case failure != nil:
		return Package{}, failure
	}
	return Package{}, fmt.Errorf("version %s of %s is not installed. The project has:\n%s", w.version, w.name, listPackages(otherVersions))
}

// withoutHidden drops the matches that another one hides.
func withoutHidden(matches []match) []match {
	return slices.DeleteFunc(slices.Clone(matches), func(m match) bool {
		return slices.ContainsFunc(matches, func(other match) bool { return other.hides(m) })
	})
}

func (m match) hides(other match) bool {
	if m.ecosystem != other.ecosystem {
		return false
	}
	// A build has its own version, even of what it needs only indirectly. npm's nearest may be hoisted for another member.
	if m.name == other.name {
		return m.ecosystem != NPM && m.distance < other.distance
	}
	// vite is not @tailwindcss/vite.
	return !m.isShort && m.sub == "" && other.isShort
}

// withOtherVersions notes the other versions of a package that parts of the project ask for.
func (s *finder) withOtherVersions(pkg Package, matches []match) Package {
	var others []string
	for _, m := range matches {
		if !m.direct {
			continue
		}
		other, err := s.openSub(m)
		isSamePackage := err == nil && other.Ecosystem == pkg.Ecosystem && other.Name == pkg.Name
		if isSamePackage && other.Version != pkg.Version {
			others = append(others, other.Name+"@"+other.Version)
		}
	}
	if len(others) > 0 {
		slices.Sort(others)
		pkg.Notes = append(pkg.Notes, "Other parts of the project use "+strings.Join(slices.Compact(others), ", ")+".")
	}
	return pkg
}

// openSub opens a package, narrowed to its sub-package if that is a folder of its own.
func (s *finder) openSub(m match) (Package, error) {
	pkg, err := m.open()
	if err != nil || m.sub == "" {
		return pkg, err
	}
	for _, part := range append([]string{"", "src"}, pkg.Parts...) {
		sub := path.Join(part, m.sub)
		// A lone file is a package.json or an index that only points elsewhere.
		entries, _ := fs.ReadDir(pkg.FS(), sub)
		if len(entries) > 1 || len(entries) == 1 && pkg.Ecosystem == Go {
			companions := pkg.Companions
			pkg.Name, pkg.Parts, pkg.Companions = pkg.Name+"/"+m.sub, []string{sub}, nil
			if pkg.Ecosystem == NPM {
				s.npm.addTypesOf(&pkg, sub, companions)
			}
			return pkg, nil
		}
	}
	if pkg.Ecosystem == Go {
		return Package{}, fmt.Errorf("%s %s has no package %s", pkg.Name, pkg.Version, m.sub)
	}
	return pkg, nil
}

// hasVersion reports whether a version is the wanted one, which may lack its last numbers.
func hasVersion(version, wanted string) bool {
	version, wanted = strings.TrimLeft(version, "vgo"), strings.TrimLeft(wanted, "vgo")
	rest, ok := strings.CutPrefix(version, wanted)
	return wanted == "" || ok && (rest == "" || strings.ContainsAny(rest[:1], ".-+ "))
}

func (p Package) fullName() string { return fmt.Sprintf("%s:%s@%s", p.Ecosystem, p.Name, p.Version) }

func listPackages(packages []Package) string {
	var lines []string
	for _, p := range packages {
		lines = append(lines, "  "+p.fullName())
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}
