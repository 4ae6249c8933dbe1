"""What a report says, and the HTML that says it."""
