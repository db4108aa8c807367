"""The pages of one study in the admin. Each takes the request and the study's Records."""
