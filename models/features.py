"""The 78 features of Table 1 in Shen et al., IJCAI 2018, by name. NaN means missing.

Text counts are means per post, so that they do not repeat `post_count`.
"""

LEXICON_CATEGORIES = (
    "positive_words",
    "negative_words",
    "positive_emoticons",
    "neutral_emoticons",
    "negative_emoticons",
    "first_person_singular",
    "first_person_plural",
    "other_pronouns",
    "exclamation_marks",
    "question_marks",
    "ellipses",
    "biology_words",
    "body_words",
    "health_words",
    "death_words",
    "society_words",
    "money_words",
    "work_words",
    "leisure_words",
)
TEXTUAL = (*LEXICON_CATEGORIES, "text_length")
VISUAL = (
    "saturation",
    "saturation_contrast",
    "brightness",
    "brightness_contrast",
    "warm_colour",
    "clear_colour",
    *(f"theme_{rank}_{part}" for rank in range(1, 6) for part in ("hue", "saturation", "value")),
)
HOURS = tuple(f"hour_{hour:02}" for hour in range(24))
POSTING = (
    "gender",
    "name_length",
    "post_count",
    "total_post_count",
    "original_ratio",
    "picture_ratio",
    *HOURS,
)
SOCIAL = (
    "reposts_per_post",
    "replies_per_post",
    "mentions_per_post",
    "followers",
    "following",
    "favorites",
    "mutual_ratio",
)
GROUPS = {"textual": TEXTUAL, "visual": VISUAL, "posting": POSTING, "social": SOCIAL}
FEATURES = (*TEXTUAL, *VISUAL, *POSTING, *SOCIAL)

# What the paper's target platform has and its source lacks.
EXCLUSIVE = (
    *LEXICON_CATEGORIES[7:],
    "gender",
    "name_length",
    "picture_ratio",
    "replies_per_post",
    "mentions_per_post",
    "mutual_ratio",
)
SHARED = tuple(name for name in FEATURES if name not in EXCLUSIVE)
