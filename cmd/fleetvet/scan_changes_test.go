package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetvet/fleetvet/validator/testenv"
)

func TestScanOutlivesItsToken(t *testing.T) {
	t.Parallel()
	server := testenv.Shared(t, "")
	namespace := inNewNamespace(t, server.Client, oneConfigMap)
	// The first token expires when the lists begin, and the second is good only if renews says so.
	for _, renews := range []bool{true, false} {
		var expired atomic.Bool
		client := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/secrets") {
				expired.Store(true)
			}
			if !expired.Load() || renews && r.Header.Get("Authorization") == "Bearer second" {
				r.Header.Set("Authorization", "Bearer "+server.Config.BearerToken)
			}
			next.ServeHTTP(w, r)
		})
		kubeconfig := withCredentialPlugin(t, client, "if [ -e asked ]; then token=second; else token=first; touch asked; fi")
		if run := runLive(t, kubeconfig, "scan", "-o", "json", "-n", namespace); renews {
			run.expect(0).expectObjects(1)
		} else {
			run.expect(3, "^incomplete test: not read to the end: .*401 Unauthorized")
		}
	}
}

func TestScanWhileACRDIsDeleted(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t, testenv.Options{})
	crd := widgetCRD(t, "deleted.example", "true")
	namespace := inNewNamespace(t, server.Client, oneConfigMap+crd+widget(t, "deleted.example/v1", "first", 1))
	definition := testenv.Objects(t, crd)[0]
	definitions, err := server.Resource(definition)
	must(t, err)
	testenv.Eventually(t, func() error {
		if groups, err := server.Get(t.Context(), "/apis"); !strings.Contains(string(groups), "deleted.example") {
			return fmt.Errorf("discovery lacks the group (%w)", err)
		}
		return nil
	})
	listing, deleted := make(chan struct{}), make(chan struct{})
	client := server.Through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("Accept", "application/json") // the discovery that this test waits on
		if strings.HasSuffix(r.URL.Path, "/widgets") {
			close(listing)
			<-deleted
		}
		next.ServeHTTP(w, r)
	})
	go func() {
		defer close(deleted)
		<-listing
		if err := definitions.Delete(t.Context(), definition.GetName(), metav1.DeleteOptions{}); err != nil {
			t.Error(err)
			return
		}
		testenv.Eventually(t, func() error {
			groups, _ := server.Get(t.Context(), "/apis")
			if _, err := server.Get(t.Context(), "/apis/deleted.example/v1/widgets"); err == nil ||
				strings.Contains(string(groups), "deleted.example") {
				return fmt.Errorf("%s is still served", definition.GetName())
			}
			return nil
		})
	}()
	runScan(t, client, "-n", namespace).expect(0, "^skipped test: widgets.deleted.example in .*stopped serving").
		expectObjects(1)
}
