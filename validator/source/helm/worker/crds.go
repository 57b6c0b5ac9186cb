package worker

import (
	"bytes"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/yaml"
)

var groupLine = regexp.MustCompile(`group"?: *["']?([a-z0-9.-]+)`)

// apisOfCRDs lists what the files of crds/ add to a cluster, but only from those whose group a template mentions:
// they are slow to parse.
func (r *rendering) apisOfCRDs() (apis []string) {
	for _, crd := range r.chart.CRDObjects() {
		if _, isKnown := r.apis[crd.File]; !isKnown && r.mayAskAbout(crd.File) {
			r.apis[crd.File] = apisOf(crd.File)
		}
		apis = append(apis, r.apis[crd.File]...)
	}
	return apis
}

func (r *rendering) mayAskAbout(crd *common.File) bool {
	var asking [][]byte
	for _, file := range r.templates {
		if bytes.Contains(file.Data, []byte("APIVersions")) || bytes.Contains(file.Data, []byte("apiVersions.has")) {
			asking = append(asking, file.Data)
		}
	}
	return asking != nil && slices.ContainsFunc(groupLine.FindAllSubmatch(crd.Data, -1), func(match [][]byte) bool {
		return slices.ContainsFunc(asking, func(text []byte) bool { return bytes.Contains(text, match[1]) })
	})
}

func apisOf(file *common.File) (apis []string) {
	for _, text := range releaseutil.SplitManifests(string(file.Data)) {
		var crd struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Served bool
				}
			}
		}
		_ = yaml.Unmarshal([]byte(text), &crd) // the check of the CRD says what is wrong with it
		for _, version := range crd.Spec.Versions {
			if api := crd.Spec.Group + "/" + version.Name; version.Served {
				apis = append(apis, api, api+"/"+crd.Spec.Names.Kind)
			}
		}
	}
	slices.Sort(apis)
	return apis
}
