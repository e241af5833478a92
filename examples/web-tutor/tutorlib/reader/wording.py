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
    (r"thank|how |new to|sorry|beginner|\bmy\b|\bour\b|someone|anyone|what do|idea", (
        (r"thanks?(?: you)?(?: so much| a lot| in advance)+|any (?:help|ideas?)(?: is \w+)?", ""),
        (r"how (?:do|would|can|should) (?:i|you|one) "
         r"(?:\w+ (?:that|this|it)(?=\W*$)|go about)", ""),
        (r"(?:i'?m|i am) (?:\w+ )?(?:new|a beginner|stuck|confused|lost)(?: (?:to|at) \w+)?", ""),
        (r"(?:my|our|the) (?:teacher|tutor|boss|friend|client|\w*work|assignment|exercise) "
         r"(?:wants|needs|asked|asks|says|said|told)(?: me| us)?(?: for| to)?", ""),
        (r"someone|anyone|somebody|what do i (?:type|write)", ""),
    )),
    (r"child|parent|sibling|outer|inner", (
        (r"as (?:its|the) (?:first|second|third|last)(?: child)?", ""),
        (r"with (an? [^,.]+?) as (?:its|their|the) parent", r"inside \1"),
        (r"(?:that |which )?(?:share|sharing) (an?|one|the same) parent", "all in a"),
        (r"whose parent is|(?:as|is) (?:an?|the) (?:direct )?child(?:ren)? of|as children of",
         "inside"),
        (r"(?:as an? |(?:that|which) is an? )sibling (?:of|to)", "after"),
        (r"(?:the )?inner(?:most)?(?: element| one| tag)?(?: is)?(?= an? )", "inside that put"),
        (r"outermost", ""),
        (r"(?<=, )and (an?) sibling", "or"),  # Whose sibling is not said.
    )),
    (r"between|separated|preceded|(?:that|which) (?:is|comes?|goes|sits|follows)|is a|being a", (
        (r"(an? \w+) (?:in )?between (?:two|2) (\w+)s", r"a \2 then \1 then a \2"),
        (r"(an? \w+) (?:in )?between (an? \w+) and (an? \w+)", r"\2 then \1 then \3"),
        (r"(?:two|2) (\w+)s,? (?:separated by (an? \w+)|with (an? \w+) (?:in )?between(?: them)?)",
         r"a \1 then \2\3 then a \1"),
        (r"where each of the (\w+ (?:item|cell|li)s) (?:is|has)", r"with \1 each with"),
        (r"preceded by|(?:that|which) (?:(?:is|comes?|goes|sits) after|follows)", "after"),
        (r"(?:that|which) (?:is|comes?|goes|sits) (before|above|below|under)", r"\1"),
        (r"(image|picture|img)( \S+\.\w+)? (?:that|which) is (?:also )?a link", r"\1\2 in a link"),
        (r"(item|li|cell|each|one)(s?) (?:is|being) (an? )(?=link|anchor|image|button)",
         r"\1\2 has \3"),
    )),
    (r"\bother|another|second|\bone\b", (
        (r"(?:two|2) ((?:\w+ )?\w+)s(?: side by side)?[,:.;] (?:the first(?: one| \1)?|one) "
         r"(?!after|inside|per|of each)(.+?)[,.;]?(?: and| while)? "
         r"(?:the (?:second|other)(?: one| \1)?|one|another)"
         r"(?= (?:ha|with|con|hol|of |to |for |say))",
         r"one \1 \2 . after the \1 put one \1"),
        (r"(?:that|this) one's", "its"),
        (r"(?:that|this) one(?= has| holds| contains)", "which"),
        (r"an? (\w+)( (?:with|to|of) [^,]+?,? (?:and|then) another)(?: one)?(?= with| to| of)",
         r"a \1\2 \1"),
    )),
    (r"repeat|cop(?:y|ies)|times|twice|of th[oe]se", (
        (r"(\w+) copies of(?: an?)?", r"\1"),
        (r"repeat (an? \w+) (\w+ times|twice)", r"\1 \2"),
        (r"an? (?:group|pair|set) of(?= an? )", ""),
        (r"(\w+) ?[,;.] (?:and |then )*(?:(?:repeat(?:ed)? )?(?:it |that |this |all |all that |"
         r"the (?:whole thing|pair|group) )?(?:repeated )?(?:(\w+) times(?: over)?|(twice))|"
         r"(?:i need |make )?(\d+|two|three|four|five|six) of th[oe]se)(?=\W*$)",
         r"\1 . all-times \2\3\4"),
        (r"repeated", ""),
    )),
    (r"\b(?:put|add|place|stick|surround|wrap|take|call|identif)|\. that", (
        (r"(?:put|add|place|stick) ((?:an?|\d|two|three|four|five|six)(?: [\w-]+){1,2}) "
         r"in(?:side|to)? (?:of )?(?:it|there)", r"inside it put \1"),
        (r"(?:surround|wrap|enclose) (it|them|that|both) with", r"put \1 in"),
        (r"take(?= an? | two | three | \d)", ""),
        (r"identified (?:as|by)", "with id"),
        (r"call it", "called"),
        (r"(\w+)\. that(?= has| contains| holds)", r"\1 which"),
    )),
    (r"around|\badd|which|nested|content|nothing but|end of|linking|morning|for an? ", (
        (r"(?:with|and) (an? \w+(?: (?:with |of )?(?:class|id) [\w-]+)?) a?round (?:it|them)",
         r"all in \1"),
        (r"and around (?:it|them|both)(?: put| goes| is)?", "all in"),
        (r"(add [^.,]+?) to (?=it\b|the )(it|the)", r"\1 in \2"),
        (r"(?:in|inside|within)(?: of)? which there (?:is|are)|whose contents? (?:is|are)", "with"),
        (r"(?:two|2) nested (\w+)s", r"a \1 with a \1"),
        (r"(?:three|3) nested (\w+)s", r"a \1 with a \1 with a \1"),
        (r"nothing but", ""),
        (r"at the (?:end|bottom) of(?= the)", "in"),
        (r"(image|picture|img) (?:linking|that links|which links) to", r"\1 in a link to"),
        (r"good (?:morning|afternoon|evening)|be so kind as|for an? \w+ (?:page|site|website)", ""),
    )),
    (r"above|below|under|before|after|next to|beside", (
        (r"with(?= an? (?!caption|label)\w+ "
         r"(?:above|below|under|underneath|before|after|next to|beside) it)",
         "and"),
    )),
    (r"class", (
        (r"(?:for|in) (?:my |a |our )?class(?=\W*$|[,.]| i )", ""),
        (r"(?:both )?the ([\w-]+) and ([\w-]+) classes", r"classes \1 and \2"),
        (r"(classes [\w-]+) n", r"\1 and"),
    )),
    (r"list|bullet", (
        (r"(?:dot[ -]point|unnumbered|dotted|bulletted) (list|lsit)", "bulleted list"),
        (r"list (?:with|of) (?:bullet points|bullets|dots)(?= ?[,.]| and)", "bulleted list"),
        (r"(?<=list )with numbers", "(ol)"),
        (r"(?<!bullet )(?<!dot )points(?! (?:to|at))", "items"),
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
        (r"label (?:that is |that's )?(?:linked to|for the id|for id) #?([\w-]+)", r"label for \1"),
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
