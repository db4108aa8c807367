"""The pages on which a researcher designs, previews, opens and closes a study."""
