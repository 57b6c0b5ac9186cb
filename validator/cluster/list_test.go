package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

func TestPageSizes(t *testing.T) {
	const objects, refuse = 6000, -1
	asAsked := func(_, limit int) int { return limit }
	for name, test := range map[string]struct {
		// serve says how many objects the nth request gets.
		serve   func(n, limit int) int
		padding int
		limits  []int
	}{
		"light pages grow":     {serve: asAsked, limits: []int{500, 1000, 2000, 2000, 2000}},
		"heavy pages do not":   {serve: asAsked, padding: 9 << 10, limits: []int{500, 1000, 1000, 1000, 1000, 1000, 1000}},
		"the limit is ignored": {serve: func(int, int) int { return objects }, limits: []int{500}},
		"empty and short pages are not the last": {
			serve: func(n, _ int) int { return []int{0, 3, 0, objects}[n] }, limits: []int{500, 500, 500, 500},
		},
		"a larger page fails": {
			serve: func(n, limit int) int {
				if limit > 500 {
					return refuse
				}
				return []int{500, refuse, 500, objects}[n]
			},
			limits: []int{500, 1000, 500, 500},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var limits []int
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				limit, _ := strconv.Atoi(r.FormValue("limit"))
				count := test.serve(len(limits), limit)
				if limits = append(limits, limit); count == refuse {
					w.WriteHeader(http.StatusRequestEntityTooLarge)
					return
				}
				position, _, _ := strings.Cut(r.FormValue("continue"), "-")
				from, _ := strconv.Atoi(position)
				var items []string
				for i := from; i < min(from+count, objects); i++ {
					items = append(items, fmt.Sprintf(`{"metadata":{"uid":"%d"},"data":"%*s"}`, i, test.padding, ""))
				}
				next := ""
				if from+count < objects {
					next = fmt.Sprint(from+count, "-", len(limits))
				}
				fmt.Fprintf(w, `{"metadata":{"continue":%q},"items":[%s]}`, next, strings.Join(items, ","))
			}))
			defer server.Close()
			c, err := New("test", &rest.Config{Host: server.URL}, 0)
			if err != nil {
				t.Fatal(err)
			}
			read, configMaps := 0, Resource{GroupVersionResource: schema.GroupVersionResource{
				Version: "v1", Resource: "configmaps",
			}}
			_, err = c.list(t.Context(), listing{resource: configMaps}, seenObjects{}, func(item) { read++ })
			if err != nil || read != objects || !slices.Equal(limits, test.limits) {
				t.Errorf("%d objects by the limits %v, and error %v; want %d by %v", read, limits, err, objects, test.limits)
			}
		})
	}
}
