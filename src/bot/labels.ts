export const LABELS = {
  noReview: {
    name: "no-review",
    color: "#9e9e9e",
    description: "The review bot leaves this pull request alone unless asked",
  },
  readyToMerge: {
    name: "ready-to-merge",
    color: "#2e7d32",
    description: "Reviewed with no blocker open, and CI has no objection",
  },
  needsHuman: {
    name: "needs-human",
    color: "#e65100",
    description: "The review bot asks a person to look",
  },
  fix: {
    name: "reviewer-fix",
    color: "#1565c0",
    description: "Asks the review bot to fix the open threads",
  },
} as const;
