package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubernetes/pkg/apis/batch"
	"k8s.io/kubernetes/pkg/cluster/ports"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// This file holds the conditions that rows of the history name. These pick values.

func isOneOf(values ...any) func(site) bool {
	return func(at site) bool { return !isCollection(at.value) && slices.Contains(values, at.value) }
}

func isNot(values ...any) func(site) bool {
	return func(at site) bool { return !isOneOf(values...)(at) }
}

func isText(at site) bool         { return at.text() != "" }
func isList(at site) bool         { return finding.Field[[]any](at.value) != nil }
func isDNSSubdomain(at site) bool { return len(validation.IsDNS1123Subdomain(at.text())) == 0 }
func hasNamespace(at site) bool   { return finding.Field[string](at.value, "namespace") != "" }
func hasNoTimeZone(at site) bool  { return at.sibling("timeZone") == nil }
func failsIndex(at site) bool     { return finding.Field[string](at.value, "action") == "FailIndex" }
func recreates(at site) bool      { return finding.Field[string](at.value, "type") == "Recreate" }

// item returns the outermost list item that the site is in.
func (s site) item() (item any, index int, list []any) {
	depth := slices.IndexFunc(s.path, func(step finding.Step) bool { return step.IsIndex })
	if depth < 0 {
		return nil, 0, nil
	}
	holder, _ := s.path[:depth].Get(s.doc)
	item, _ = s.path[:depth+1].Get(s.doc)
	return item, s.path[depth].Index, finding.Field[[]any](holder)
}

func isPodSecurityLabel(at site) bool {
	return strings.HasPrefix(at.path.Last().Key, "pod-security.kubernetes.io/") && len(validation.IsValidLabelValue(at.text())) == 0
}

// isOldAddressField leaves out the kinds whose addresses were strict from the start.
func isOldAddressField(at site) bool {
	return at.doc["kind"] != "ServiceCIDR" && at.doc["kind"] != "IPAddress"
}

func isImageVolume(at site) bool { return finding.Field[any](at.value, "image") != nil }

func mountsImageVolume(at site) bool {
	return finding.Field[any](at.volume(finding.Field[string](at.value, "name")), "image") != nil
}

// volume returns the volume of that name, or nil, in the pod spec of the site's document.
func (s site) volume(name string) any {
	spec := finding.Field[any](s.doc, strings.Split(podSpecOf[finding.Field[string](s.doc, "kind")], ".")...)
	for _, volume := range finding.Field[[]any](spec, "volumes") {
		if finding.Field[string](volume, "name") == name {
			return volume
		}
	}
	return nil
}

func hasWildcardHost(at site) bool {
	rule, _, _ := at.item()
	return strings.Contains(finding.Field[string](rule, "host"), "*")
}

func repeatsEarlierName(at site) bool {
	_, index, list := at.item()
	return slices.ContainsFunc(list[:index], func(earlier any) bool { return finding.Field[string](earlier, "name") == at.text() })
}

// wasUnchecked leaves out the two fields of a StatefulSet's pod spec that were always checked.
func wasUnchecked(at site) bool {
	return !slices.Contains([]string{"spec.template.spec.restartPolicy", "spec.template.spec.activeDeadlineSeconds"}, at.path.String())
}

// These are the objections of older servers.

func because(objection string) func(site, int) string {
	return func(site, int) string { return objection }
}

// nameRule applies one of Kubernetes' own checks of names to a value that is set.
func nameRule(check func(string) []string) func(site, int) string {
	return func(at site, _ int) string {
		if problems := check(at.text()); len(problems) > 0 && at.text() != "" {
			return "it " + strings.TrimPrefix(inPlainWords(problems[0]), "a valid environment variable name ")
		}
		return ""
	}
}

var (
	dnsLabel     = nameRule(validation.IsDNS1123Label)
	serviceName  = nameRule(validation.IsDNS1035Label)
	variableName = nameRule(validation.IsEnvVarName)
	searchDomain = nameRule(func(domain string) []string { return validation.IsDNS1123Subdomain(strings.TrimSuffix(domain, ".")) })
)

func zero(at site, _ int) string { return onlyIf(at.value == int64(0), "it must be at least 1") }

func zeroSleep(at site, _ int) string {
	return onlyIf(finding.Field[int64](at.value, "seconds") == 0, "seconds must be at least 1")
}

func slashInSysctl(at site, _ int) string {
	return onlyIf(strings.Contains(at.text(), "/"), "a sysctl's name may hold dots, but no slashes")
}

func hugePagesReference(at site, _ int) string {
	return onlyIf(strings.Contains(at.text(), "."+corev1.ResourceHugePagesPrefix), "huge pages cannot be referred to")
}

func longSearchList(at site, _ int) string {
	const mostDomains, mostCharacters = 6, 256
	domains := finding.Field[[]any](at.value)
	characters := len(domains) - 1
	for _, domain := range domains {
		characters += len(finding.Field[string](domain))
	}
	if len(domains) > mostDomains || characters > mostCharacters {
		return fmt.Sprintf("it may have at most %d domains and %d characters", mostDomains, mostCharacters)
	}
	return ""
}

func ephemeralDevice(at site, _ int) string {
	return onlyIf(finding.Field[any](at.volume(at.text()), "ephemeral") != nil, "a device must be a persistentVolumeClaim volume, not an ephemeral one")
}

func zoneInSchedule(at site, _ int) string {
	return onlyIf(strings.HasPrefix(at.text(), "CRON_TZ=") || strings.HasPrefix(at.text(), "TZ="), "it cannot name a time zone")
}

func eventOutsideSystem(at site, _ int) string {
	about := finding.Field[string](at.doc, "regarding", "namespace") + finding.Field[string](at.doc, "involvedObject", "namespace")
	return onlyIf(about == "" && finding.ObjectOf(at.doc).Namespace != metav1.NamespaceSystem, "an event about an object with no namespace must be in kube-system")
}

func sharedWritableDisk(at site, _ int) string {
	isShared := at.doc["kind"] == "DaemonSet" || finding.Field[int64](at.doc, "spec", "replicas") > 1
	return onlyIf(isShared && !finding.Field[bool](at.value, "readOnly"), "a disk that several pods mount must be readOnly")
}

func rulesOfSidecar(at site, _ int) string {
	return onlyIf(at.sibling("restartPolicy") == "Always" && !saysNothing(at), "an init container that always restarts may have no rules")
}

func keyAlsoInSelector(at site, _ int) string {
	selector, _ := at.path.Parent().Parent().Child("labelSelector").Get(at.doc)
	_, isUsed := finding.Field[finding.Document](selector, "matchLabels")[at.text()]
	return onlyIf(isUsed || slices.ContainsFunc(finding.Field[[]any](selector, "matchExpressions"), func(expression any) bool {
		return finding.Field[string](expression, "key") == at.text()
	}), "the key is in labelSelector too")
}

func classAnnotationToo(at site, _ int) string {
	const annotation = "kubernetes.io/ingress.class"
	return onlyIf(finding.Field[any](at.doc, "metadata", "annotations", annotation) == at.text(), "it cannot be set together with the annotation "+annotation)
}

func serviceType(doc finding.Document) corev1.ServiceType {
	return cmp.Or(corev1.ServiceType(finding.Field[string](doc, "spec", "type")), corev1.ServiceTypeClusterIP)
}

func mixedProtocols(at site, _ int) string {
	protocol := func(port any) string {
		return cmp.Or(finding.Field[string](port, "protocol"), string(corev1.ProtocolTCP))
	}
	list := finding.Field[[]any](at.value)
	return onlyIf(serviceType(at.doc) == corev1.ServiceTypeLoadBalancer && slices.ContainsFunc(list, func(port any) bool {
		return protocol(port) != protocol(list[0])
	}), "the ports of a LoadBalancer must share one protocol")
}

func kubeletPort(at site, _ int) string {
	return onlyIf(at.value == int64(ports.KubeletPort) && serviceType(at.doc) == corev1.ServiceTypeLoadBalancer, "a LoadBalancer may not expose the kubelet's port")
}

func externalPolicyOfClusterIP(at site, _ int) string {
	return onlyIf(at.text() != "" && serviceType(at.doc) == corev1.ServiceTypeClusterIP, "the type must be NodePort or LoadBalancer")
}

func seccompAnnotation(at site) string {
	key := at.path.Last().Key
	isSeccomp := key == "seccomp.security.alpha.kubernetes.io/pod" || strings.HasPrefix(key, "container.seccomp.security.alpha.kubernetes.io/")
	return onlyIf(isSeccomp, `deprecated since v1.19; use the "seccompProfile" field instead`)
}

// These are the defaults of older servers.

// hostPorts gives each port of a pod template on the host's network its own number as hostPort.
func hostPorts(hostNetwork site) (filled finding.Document) {
	if hostNetwork.value != true {
		return nil
	}
	var containerPorts tree[struct{}]
	containerPorts.add(place("container ports[]").in(schema.GroupVersionKind{Kind: finding.ObjectOf(hostNetwork.doc).Kind}, false)[0], struct{}{})
	containerPorts.each(hostNetwork.doc, func(_ struct{}, port site) {
		if number := finding.Field[int64](port.value, "containerPort"); len(validation.IsValidPortNum(int(number))) == 0 && finding.Field[int64](port.value, "hostPort") == 0 {
			if filled == nil {
				filled = hostNetwork.doc
			}
			filled = port.path.Child("hostPort").Set(filled, number)
		}
	})
	return filled
}

func asWritten(stored site, written finding.Document) finding.Document {
	value, _ := stored.path.Get(written)
	return stored.path.Set(stored.doc, value)
}

func noPolicyOfClusterIP(stored site, _ finding.Document) finding.Document {
	if serviceType(stored.doc) == corev1.ServiceTypeClusterIP {
		return stored.path.Delete(stored.doc)
	}
	return stored.doc
}

// unprefixedJobLabels leaves a Job with only the old names of the labels that the server makes up.
func unprefixedJobLabels(label site, written finding.Document) finding.Document {
	oldName := map[string]string{batchv1.ControllerUidLabel: batch.LegacyControllerUidLabel, batchv1.JobNameLabel: batch.LegacyJobNameLabel}[label.path.Last().Key]
	if _, isWritten := label.path.Get(written); isWritten || oldName == "" {
		return label.doc
	}
	return label.path.Parent().Child(oldName).Set(label.path.Delete(label.doc), label.value)
}
