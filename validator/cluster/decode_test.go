package cluster

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	oddItem = `{"":1,"whole":9007199254740993,"fraction":-1.5e3,"huge":1e30,"text":"\u00e9\n\"\ud83d\ude00",
		"empty":{},"none":[],"null":null,
		"list":[true,[0],{"metadata":{"managedFields":[]}}],"metadata":{"name":"hunter2"}}`
	oddPage = `{"kind":"List","items":[` + oddItem + `,` + oddItem + `],"metadata":{"continue":"more"}}`
)

func TestItemsDecodeAsInKubernetes(t *testing.T) {
	var want object.Document
	if err := utiljson.Unmarshal([]byte(oddItem), &want); err != nil {
		t.Fatal(err)
	}
	var got []object.Document
	read, err := decodePage(iotest.OneByteReader(strings.NewReader(oddPage)), decodeItem, func(listed item) {
		got = append(got, listed.content)
	})
	if err != nil || read != (page{next: "more", items: 2, bytes: len(oddPage)}) ||
		!reflect.DeepEqual(got, []object.Document{want, want}) {
		t.Errorf("got %v, %+v, error %v\nwant twice %v", got, read, err, want)
	}
}

func TestAPageCutAnywhereFailsAndGivesOnlyWholeItems(t *testing.T) {
	for length := range len(oddPage) {
		items := 0
		_, err := decodePage(strings.NewReader(oddPage[:length]), decodeItem, func(item) { items++ })
		if want := strings.Count(oddPage[:length], oddItem); !errors.Is(err, errMalformed) || items != want {
			t.Fatalf("cut at %d: %d items and error %v, want %d and %v", length, items, err, want, errMalformed)
		}
	}
}

func TestWhatIsNotAListIsNotAnEmptyList(t *testing.T) {
	for _, body := range []string{
		`null`, `{}`, `[]`, `<html>Sign in</html>`, `{"kind":"Status"}`, `{"items":3}`, `{"items":[3]}`,
	} {
		if _, err := decodePage(strings.NewReader(body), decodeItem, func(item) {
			t.Errorf("%s gave an item", body)
		}); err == nil {
			t.Errorf("%s passed for a list", body)
		}
	}
	for _, body := range []string{`{"items":null}`, `{"kind":"WidgetList","metadata":{}}`} {
		if _, err := decodePage(strings.NewReader(body), decodeItem, nil); err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}
