package aars

import "time"

// A Receipt records one decision. It holds no prompts and no reasoning.
type Receipt struct {
	ReceiptVersion string    `json:"receipt_version"`
	ActionID       string    `json:"action_id"`
	Action         Verb      `json:"action"`
	Resource       string    `json:"resource"`
	Decision       Decision  `json:"decision"`
	Effect         Vector    `json:"effect"`
	PolicyVersion  string    `json:"policy_version"`
	Timestamp      time.Time `json:"timestamp"`
}
