from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "survey.review"
    label = "review"
