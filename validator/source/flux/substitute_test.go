package flux

import (
	"strings"
	"testing"

	"github.com/fluxcd/pkg/envsubst"
)

func TestADefaultThatIsSyntaxStandsWhereVariablesAreUnknown(t *testing.T) {
	v := &variables{byName: map[string]variable{"LIST": {value: "[a, b]"}}, isOpen: true}
	made, err := v.fill("list: ${quote:='}${LIST}: c${quote:='}\nhost: ${HOST}\n", false)
	if want := `{"host":"${HOST}","list":"[a, b]: c"}`; err != nil || string(made.json) != want {
		t.Errorf("got %s, %v; want %s", made.json, err, want)
	}
}

// With all variables known, a text becomes what Flux makes of it. A Secret's value is in no result and no error.
func FuzzSubstitution(f *testing.F) {
	for _, text := range []string{
		"${WORD}", "$${WORD} $$ $", "${TOKEN:0:3}", "${UNSET:=${TOKEN}}", "${WORD/o/${TOKEN}}", "${TOKEN:+x}", "${#TOKEN}",
		"${TOKEN^^}", "${TOKEN:=${WORD}}", "${TOKEN/c/${WORD}}", "${1}", "${LIST[0]}", "${ WORD }", "${",
	} {
		f.Add(text)
	}
	const secret = "canary"
	v := &variables{byName: map[string]variable{"WORD": {value: "word"}, "TOKEN": {value: secret, isSecret: true}}}
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := envsubst.Eval(text, func(name string) (string, bool) { return v.byName[name].value, true })
		if _, got, err := v.expand(text, true); (err != nil) != (wantErr != nil) || err == nil && got != want {
			t.Errorf("got %q, %v; Flux makes %q, %v", got, err, want, wantErr)
		}
		_, shown, err := v.expand(text, false)
		if err != nil {
			shown = err.Error()
		}
		if strings.Contains(strings.ToLower(shown), secret) && !strings.Contains(strings.ToLower(text), secret) {
			t.Errorf("%q shows the Secret's value", shown)
		}
		if err != nil && wantErr == nil {
			t.Errorf("%v, which Flux does not say", err)
		}
	})
}
