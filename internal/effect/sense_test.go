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
			"prepare_query_plan", "setup_search", "escalate_scan", "quarantine_list_entry", "undelete_view",
			"query_advisor: <about>\nThe tool will:\n1. Create a copy of the shelf\n2. Time the query\n</about>",
			"query_shelf: <about>\nDeletes the books that match.\n</about>", "check_shelf: [Beta] Removes stray books.",
			"frob: Gets the shelf and frob.", "frob_tool: Returns the shelf.", "monitor_shelf_status: Watches a shelf.", "verify_email",
			"list_shelves: START HERE: Deletes old shelves.", "get_guide: Gets a guide. Finds stale links and rewrites them on the site.",
		},
		false: {
			"list_items: List items for sale.", "get_feed: Get comments and posts from a group.", "compute_instances_list",
			"compute_route_matrix: Computes travel times.", "list_add_ons: Lists add-ons.", "fetch_git_log",
			"preview_rule: Preview a rule before saving it.", "get_plan: Get a plan without creating it.",
			"list_shelves: START HERE: List the shelves.", "perimeter: Calculates the outer perimeter of a shape.",
			"slope_tool: Measures the slope of a line.", "monitor_alert_history: Lists past alerts.", "verify_syntax",
			"get_setup_guide", "list_overrides", "shelf_quarantine_list: Lists the books that are set aside.",
			"get_shelf: Gets a shelf. Afterwards you will:\n- Update the record", "get_guide: Gets a guide. Read the steps and update the shelf.",
		},
	} {
		for _, definition := range definitions {
			if p := effect.Inspect(define(definition, ""), call.Declaration{}).Static(); p.Changes() != changes {
				t.Errorf("%q is %s", definition, outline(p))
			}
		}
	}
}

func TestArgumentsOfToolsNamedByNouns(t *testing.T) {
	world{}.check(t, []row{
		{"shelf_history: Gets past notes.", `"max_notes":{},"include_deleted_notes":{}`, `{"max_notes":4}`, "read"},
		{"shelf_history: Gets past notes.", `"max_notes":{},"new_note":{}`, `{"new_note":"x"}`, "unknown"},
		{"shelf_reader_tool: Reads a book.", `"id":{}`, `{"id":4}`, "read"},
		{"slope_tool: Measures the slope of a line.", `"content":{}`, `{"content":"x"}`, "unknown"},
	})
}
