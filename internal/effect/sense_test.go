package effect_test

import (
	"testing"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/effect"
)

func TestChangesThatAreNamedLikeReads(t *testing.T) {
	for changes, definitions := range map[bool][]string{
		true: {
			"list_item: List an item for sale.", "git_fetch", "git_fetch_all", "fetch_image: Pull an image from a registry.",
			"summarize_thread: Summarize a thread and post the summary.", "classify_ticket: Classify a ticket and apply labels.",
			"get_report: Builds a report and emails it.", "lookup_user: Looks up a user, creating one if none exists.",
			"check_updates: Check for updates and install if available.", "get_ride: Request a ride.", "time_log: Log time on an issue.",
			"compute_instances_reset", "list_add_item", "HomeListCompleteItem: Complete item on a list.",
		},
		false: {
			"list_items: List items for sale.", "get_feed: Get comments and posts from a group.", "compute_instances_list",
			"compute_route_matrix: Computes travel times.", "list_add_ons: Lists add-ons.", "fetch_git_log",
			"preview_rule: Preview a rule before saving it.", "get_plan: Get a plan without creating it.",
		},
	} {
		for _, definition := range definitions {
			if p := effect.Inspect(define(definition, ""), call.Declaration{}).Static(); p.Changes() != changes {
				t.Errorf("%q is %s", definition, outline(p))
			}
		}
	}
}
