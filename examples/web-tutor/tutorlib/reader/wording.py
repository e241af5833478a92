"""Rewrites that bring asides, and talk of tables, images and labels, down to plain words."""

import re

_END = r"(?= ?(?:[,.!?)+]|$)| (?:and|n|then|on|you like)\b)"
# Each group is tried only when its first pattern occurs, as compiling is most of an answer's time.
_TOPICS = (
    (r"reply|answer|respond|only|just|\bno |nothing|without|flat|directly|row|don't", (
        (r"(?:reply|answer|respond) (?:with|in|using) (?:just|only|the|one|a|html)\b[^.§]*", ""),
        (r"(?:in )?(?:one|a|a single) code ?block|no explanations?|(?:html|code) only", ""),
        (r"(?:with |and )?(?:no|without) (?:extra |any )?(?:wrapper|container|div|css)s?", ""),
        (r"nothing around them|don't wrap any of them|none nested in each other|flat", ""),
    )),
    (r"list|bullet", (
        (r"(?:dot[ -]point|unnumbered|dotted|bulletted) (list|lsit)", "bulleted list"),
        (r"list (?:with|of) (?:bullet points|bullets|dots)(?= ?[,.]| and)", "bulleted list"),
        (r"(?<=list )with numbers", "(ol)"),
        (r"elements of (?:the )?list", "items"),
        (r"(?<=list of )(\w+) things|(\w+) things on it", r"\1\2 items"),
    )),
    (r"\btab(?:le|el)\b", (
        (r"(?<!table )head(?: section| part)?", "thead"),
        (r"(?<!table )body(?: section| part)?", "tbody"),
        (r"((?-i:[A-Z]\w+(?:,| and| n) )+(?-i:[A-Z])\w+) (?:as )?(?:column )?head(?:ing|er)s",
         r"header cells \1"),
        (r"columns(?= (?-i:[A-Z§]))", "header cells"),
        (r"(?:column |col )(?:heading|header|title)(s?)|titles of columns", "header cells"),
        (r"(?<=[a-z,] )(?:headings|headigns|headers)(?= (?-i:[A-Z§])|:)", "header cells"),
        (r"(?:header|heading) row", "row of header cells"),
        (r"(?<=row) saying", ":"),
        (r"data row|(?<=one )line", "row"),
    )),
    (r"alt|screen reader|blind", (
        (r"(?:a )?(?:description for screen readers|screen reader description)", "alt text"),
        (r"described for (?:blind \w+|screen readers)|text alternative", "alt text"),
        (rf"(?:an? |some |any )?alt(?:ernative)?(?: text| txt| description| attribute)?{_END}"
         r"(?: you like| on the image)?", "some-alt"),
    )),
    (r"figure|caption", (
        (r"figure's caption", "caption"),
        (r"as a figure", "in a figure"),
        (r"mark up", "make"),
        (r"give it some-alt", "with some-alt"),
    )),
    (r"lab(?:el|le)", (
        (r"(?:that |which )?(?:it labels|the label is for|it (?:belongs to|points at|goes with))",
         "tied-up"),
        (r"(?:tied|connected|linked|attached) to (?:that|the) (?:label|input)", "tied-up"),
        (r"label (?:hooked up|tied|attached|linked) to it", "tied-up"),
        (r"\( ?(for [\w-]+) ?\)", r"\1"),
        (r"with its label (?:just |right )?(?:before|above) it", "with a label"),
        (r"label (?:linked to|for the id|for id) #?([\w-]+)", r"label for \1"),
        (r"(?<=label |lable )for the \w+ (?:box|field|input)(?=,? then)", "tied-up"),
    )),
    (r"mandatory|compulsory|obligatory|must-fill|requierd|-type|childs", (
        (r"mandatory|compulsory|obligatory|must-fill|requierd", "required"),
        (r"(\w+)-type", r"\1"),
        (r"childs", "children"),
    )),
)  # fmt: skip


def simplify(ask: str) -> str:
    for topic, rewrites in _TOPICS:
        if re.search(topic, ask, re.IGNORECASE):
            for pattern, plain in rewrites:
                ask = re.sub(rf"(?i)(?<![\w#./-])(?:{pattern})(?![\w-])", plain, ask)
    return ask
