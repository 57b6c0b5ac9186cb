package source

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/source/gitops"
)

// otherClusters returns those that are not the live cluster which takes the whole input, and lists them.
func (f *following) otherClusters(units []gitops.Unit) map[*gitops.Cluster]bool {
	others := map[*gitops.Cluster]bool{}
	for _, u := range units {
		if u.Cluster.IsSynced || u.Cluster.IsNamed {
			others[u.Cluster] = true
		}
	}
	isLive := func(cluster *gitops.Cluster, _ bool) bool { return filepath.Base(cluster.Name) == f.options.Live }
	count := len(others)
	maps.DeleteFunc(others, isLive)
	list := &f.skipped
	if isUnnamed := len(others) == count; !f.isWhole(f.options.Live) || isUnnamed && count < 2 {
		return nil
	} else if isUnnamed {
		list = &f.incomplete
	}
	for _, u := range units { // a controller may run on a cluster that it applies nothing to
		for _, home := range u.Root.Homes {
			if (u.Cluster.IsSynced || u.Cluster.IsNamed) && !isLive(home, true) {
				others[home] = true
			}
		}
	}
	for cluster := range others {
		*list = append(*list, finding.Gap{
			Source: cluster.Name, Reason: "it is one of several clusters: if it is the live one, name it with --cluster",
		})
	}
	return others
}

// dropClusters takes out the files and units that only those clusters have.
func (f *following) dropClusters(clusters map[*gitops.Cluster]bool) {
	isTheirs := func(at place) bool {
		return len(clusters) > 0 && !slices.ContainsFunc(at.groups, func(group *Group) bool {
			return !clusters[f.homes[group]]
		})
	}
	f.files = slices.DeleteFunc(f.files, func(each *file) bool { return isTheirs(each.place) })
	f.units = slices.DeleteFunc(f.units, func(u *unit) bool { return isTheirs(u.place) })
}
