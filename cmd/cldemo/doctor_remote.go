package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

const kindServers = "servers"

// serverFindings names PoCL-Remote's servers if PoCL has no device. It lists
// none at all when one server does not answer, and does not say which.
func serverFindings(probes []probe) []finding {
	var servers []string
	for _, device := range strings.Fields(os.Getenv("POCL_DEVICES")) {
		if device == "remote" {
			variable := fmt.Sprintf("POCL_REMOTE%d_PARAMETERS", len(servers))
			servers = append(servers, variable+"="+cmp.Or(os.Getenv(variable), "(not set)"))
		}
	}
	if servers == nil || !slices.ContainsFunc(probes, func(p probe) bool { return p.hasPoCL(false) }) {
		return nil
	}
	return []finding{{kindServers, strings.Join(servers, " "), findingProblem,
		"PoCL has no device: one of these servers does not answer, or this PoCL lacks its remote driver",
		"start pocld on each server, or take those that are down out of POCL_DEVICES"}}
}
