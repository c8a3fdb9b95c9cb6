"""The review of a team's annotations: findings, each annotator's record, and whether to go on."""
