package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubernetes/pkg/cluster/ports"

	"github.com/fleetvet/fleetvet/validator/object"
)

// These are the objections and warnings that only older servers have.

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
	labelValue   = nameRule(validation.IsValidLabelValue)
	dnsLabel     = nameRule(validation.IsDNS1123Label)
	serviceName  = nameRule(validation.IsDNS1035Label)
	variableName = nameRule(validation.IsEnvVarName)
	searchDomain = nameRule(func(domain string) []string {
		return validation.IsDNS1123Subdomain(strings.TrimSuffix(domain, "."))
	})
)

func zero(at site, _ int) string { return onlyIf(at.value == int64(0), "it must be at least 1") }

func zeroSleep(at site, _ int) string {
	return onlyIf(object.Field[int64](at.value, "seconds") == 0, "seconds must be at least 1")
}

func slashInSysctl(at site, _ int) string {
	return onlyIf(strings.Contains(at.text(), "/"), "a sysctl's name may hold dots, but no slashes")
}

func hugePagesReference(at site, _ int) string {
	return onlyIf(strings.Contains(at.text(), "."+corev1.ResourceHugePagesPrefix), "huge pages cannot be referred to")
}

func longSearchList(at site, _ int) string {
	const mostDomains, mostCharacters = 6, 256
	domains := object.Field[[]any](at.value)
	characters := len(domains) - 1
	for _, domain := range domains {
		characters += len(object.Field[string](domain))
	}
	if len(domains) > mostDomains || characters > mostCharacters {
		return fmt.Sprintf("it may have at most %d domains and %d characters", mostDomains, mostCharacters)
	}
	return ""
}

func ephemeralDevice(at site, _ int) string {
	return onlyIf(object.Field[any](at.volume(at.text()), "ephemeral") != nil,
		"a device must be a persistentVolumeClaim volume, not an ephemeral one")
}

func conditionWithoutStatus(at site, _ int) string {
	return onlyIf(object.Field[string](at.value, "status") == "", "it needs a status, which has no default in a CronJob")
}

func eventOutsideSystem(at site, _ int) string {
	about := object.Field[string](at.doc, "regarding", "namespace") +
		object.Field[string](at.doc, "involvedObject", "namespace")
	return onlyIf(about == "" && object.RefOf(at.doc).Namespace != metav1.NamespaceSystem,
		"an event about an object with no namespace must be in kube-system")
}

func sharedWritableDisk(at site, _ int) string {
	isShared := at.doc["kind"] == "DaemonSet" || object.Field[int64](at.doc, "spec", "replicas") > 1
	return onlyIf(isShared && !object.Field[bool](at.value, "readOnly"), "a disk that several pods mount must be readOnly")
}

func rulesOfSidecar(at site, _ int) string {
	return onlyIf(at.sibling("restartPolicy") == "Always" &&
		!saysNothing(at), "an init container that always restarts may have no rules")
}

func keyAlsoInSelector(at site, _ int) string {
	selector, _ := at.path.Parent().Parent().Child("labelSelector").Get(at.doc)
	_, isUsed := object.Field[object.Document](selector, "matchLabels")[at.text()]
	return onlyIf(isUsed ||
		slices.ContainsFunc(object.Field[[]any](selector, "matchExpressions"), func(expression any) bool {
			return object.Field[string](expression, "key") == at.text()
		}), "the key is in labelSelector too")
}

func classAnnotationToo(at site, _ int) string {
	const annotation = "kubernetes.io/ingress.class"
	return onlyIf(object.Field[any](at.doc, "metadata", "annotations", annotation) == at.text(),
		"it cannot be set together with the annotation "+annotation)
}

func serviceType(doc object.Document) corev1.ServiceType {
	return cmp.Or(corev1.ServiceType(object.Field[string](doc, "spec", "type")), corev1.ServiceTypeClusterIP)
}

func mixedProtocols(at site, _ int) string {
	protocol := func(port any) string {
		return cmp.Or(object.Field[string](port, "protocol"), string(corev1.ProtocolTCP))
	}
	list := object.Field[[]any](at.value)
	return onlyIf(serviceType(at.doc) == corev1.ServiceTypeLoadBalancer && slices.ContainsFunc(list, func(port any) bool {
		return protocol(port) != protocol(list[0])
	}), "the ports of a LoadBalancer must share one protocol")
}

func kubeletPort(at site, _ int) string {
	return onlyIf(at.value == int64(ports.KubeletPort) &&
		serviceType(at.doc) == corev1.ServiceTypeLoadBalancer, "a LoadBalancer may not expose the kubelet's port")
}

func externalPolicyOfClusterIP(at site, _ int) string {
	return onlyIf(at.text() != "" &&
		serviceType(at.doc) == corev1.ServiceTypeClusterIP, "the type must be NodePort or LoadBalancer")
}

func seccompAnnotation(at site) string {
	key := at.path.Last().Key
	isSeccomp := key == "seccomp.security.alpha.kubernetes.io/pod" ||
		strings.HasPrefix(key, "container.seccomp.security.alpha.kubernetes.io/")
	return onlyIf(isSeccomp, `deprecated since v1.19; use the "seccompProfile" field instead`)
}
