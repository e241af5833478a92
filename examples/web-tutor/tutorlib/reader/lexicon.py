"""Beginners' words, as patterns over space-separated tokens."""

import re

from .tree import words

TAGS = words("""div span section article main header footer aside nav form label input button
select option textarea table tr td th thead tbody tfoot caption ul ol li dl dt dd p img figure
figcaption blockquote strong em br hr h1 h2 h3 h4 h5 h6 fieldset legend video audio source iframe
canvas details summary pre small mark dialog progress""")
NOUNS = {
    "ol": "(?:ordered|numbered|number|ol) list",
    "li": "(?:list |li )?(?:item|entry|entrie)|bullet point|bullet(?! list)|list element",
    "ul": "(?:unordered |bulleted |bullet point |bullet |ul )?list",
    "h3": "(?:small|third level) (?:heading|header)",
    "h2": "sub ?(?:heading|title|header)|second level (?:heading|header)",
    "h1": "(?:main|big|biggest|large|top level|page) (?:heading|title|headline)|big header"
    "|heading|headline|title",
    "a": "(?:anchor )?link|anchor|hyperlink|a (?:tag|element)",
    "p": "paragraph|para",
    "img": "image|picture|pic|photo",
    "textarea": "(?:multi ?line |big )?text area|(?:multi ?line|big) (?:text ?box|text field)",
    "input": "input (?:field|box)|text ?(?:box|field)|field|check ?box|radio button",
    "select": "(?:select )?drop ?down(?: menu| list| select)?|select (?:box|menu|list)",
    "option": "choice",
    "nav": "(?:nav|navigation) ?(?:bar|menu|area|section)|navigation|menu",
    "aside": "side ?bar",
    "th": "(?:table )?(?:header|heading) cell|table header",
    "tr": "(?:table )?row",
    "td": "(?:table )?(?:data )?cell|column|col|table data",
    "thead": "table head",
    "tbody": "table body",
    "blockquote": "block quote|quote|quotation",
    "strong": "bold",
    "em": "emphasis|emphasi[sz]ed|italic",
    "br": "(?:line ?)?break",
    "hr": "horizontal (?:rule|line|divider)|divider(?: line)?|separator|rule|line",
    "button": "btn",
    "main": "main content",
    "figcaption": "figure caption",
    "div": "(?:container |wrapper )div|div (?:container|wrapper|box)|box|container|wrapper"
    "|division|block",
}
SUFFIX = "(?: (?:tag|element|area|block|thing|thingy|part|bit)s?)?"
NUMBERS = {
    word: n
    for n, names in enumerate(
        [
            "zero",
            "one,single",
            "two,couple,pair,twice",
            "three,trio",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve,dozen",
        ]
    )
    for word in names.split(",")
}
ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1}
TYPES = (
    "text|url|time|hidden|email|"
    "password|number|date|checkbox|radio|submit|reset|search|file|tel|range|color"
)
ATTRIBUTES = (
    "id|href|src|alt|type|name|placeholder|value|action|method|target|for|rows|cols|width|height"
    "|title|role|rel|lang|min|max|maxlength|colspan|rowspan|style|data-\\S+|aria-\\S+"
)
RELATIONS = {
    "next": "followed by|follow(?:ed)? (?:it |that )?(?:up )?with|along with|together with"
    "|as well as|(?:finish|end|close|closing)(?:ing|e?s)? with|then"
    "|afterwards?|plus|finally|lastly|next(?! to)|\\+",
    "down": "with|w/|w|contain(?:s|ing)?|hold(?:s|ing)?|has|have|having|includ(?:es?|ing)|gets?"
    "|got|wraps|wrapping|around|surround(?:s|ing)|enclos(?:es|ing)|consist(?:s|ing) of|made of"
    "|made up of|of|housing|houses|carr(?:y|ies|ying)|>|:|compris(?:es|ing)|composed of"
    "|featur(?:es|ing)|filled with|(?:opens|begins|beginning) with",
    "up": "(?:wrapped|enclosed|contained|surrounded|held) (?:by|in|with)|inside(?: of)?|within"
    "|into|in",
    "after": "after|below|under|underneath|beneath|next to|beside|alongside|following",
    "before": "before|above|on top of|preceded",
    "out": "outside(?: of)?|(?:at the )?(?:top|same) level|separate(?:ly)?",
    "and": "and|&|n",
    "each": "each(?: one)?(?: of (?:them|which|those|these)"
    "(?= (?:has|ha|with|con|hol|is|sh|a |an )))?"
    "|every(?: one)?|per|apiece",
    "all": "both|all|everything|the whole (?:thing|lot)",
    "it": "it|them|there|which|who|that|those|these|this|they",
    ",": ",|-",
    ".": "[.!?;]",
    "(": "\\(",
    ")": "\\)",
}
FILLER = words("""i im i'm i'd id'd we me my you u your can could would will should shall must
please pls plz thanks thank thx ty hi hey hello yo ok okay so um uh just only simply simple basic
plain empty blank need needs needed want wants wanna like love make makes making create build write
give gimme show generate add put place placed insert nest nested wrap wrapped stick throw drop use
using do does how what what's whats is are be it's its that's thats there's theres to for html
markup code snippet page webpage website site some kind kindly help trying try get go goes going
sits sit sitting lives live living comes come coming set up all also too as well right directly
again own their on at end top bottom start starts starting begin way possible look looks tag tags
element elements quick quickly lol bro dude cheers now new little more order side by together child
children parent outer inner whole thing everything itself turn text content here sorry am looking
working project homework beginner learning if mind appreciate appreciated great nice cool
structure regular normal total sibling siblings really actually basically first second third last
very let's lets let who whose where when being been but tell know exactly identical same other
kinda whip same gotta bit attribute attributes supposed stuff opening tucked followed
lemme hook pop chuck shove slap toss needing wanting his her plese dump pack fam man mate real
bare proper accessible lil added located embedded grouped belongs belong nesting
positioned inserted created appears appear tiny today tall produce marked tagged""")
VOCABULARY = sorted(
    {w for w in TAGS | FILLER | set(NUMBERS) if len(w) > 2}
    | set(re.findall("[a-z]{3,}", " ".join([*NOUNS.values(), *RELATIONS.values(), ATTRIBUTES])))
    | words("containing contains holding holds including class classes called named paragraphs")
)


REWRITES = (
    (r"paragra[fp]h?(s?)|parag(s?)", r"paragraph\1\2"),
    (r"wich|whitch|wit?ch", "which"),
    (r"wit|wth|wiht", "with"),
    (r"clas|calss|clss|classs", "class"),
    (r"him|he|she", "it"),
    (r"(?<=[a-z] )em(?= all| both| in a| up)", "them"),
    (r"half a dozen", "6"),
    (r"wrapped a?round", "around"),
    (r"(?:must|should|will) be", "is"),
    (r"(?:these|\d|two|three|four) (?:things|children|kids|elements|parts)(?= ?[,:])[,:]?", ""),
    (r"(?:\d|two|three|four) things go in it\.", "it has"),
    (r"(?:\d|two|three|four) (?:things|children|parts)(?: in it)?\.", ""),
    (r"(?:\d|two|three|four) (?:heading|element)s(?: in it| inside)?:", ""),
    (r"(its|whose) (?:two|three) children", r"\1 children"),
    (r"(?:the|its) (?:second|third|last|next)(?: child)? is(?= an? )", "and"),
    (r"the first is(?= an? )", ""),
    (r"(?:all (?:three|four|\d)|those two|the two of them)(?= (?:go|in|wrap|sit|are))", "all"),
    (r"(\w+)[ -]item ((?:[a-z]+ )?list)", r"\2 (\1 items)"),
    (r"(?:with )?(?:no (?:attributes|classes|text)(?: or anything)?(?: on it)?|nothing in it)", ""),
    (r"i'?ve got", ""),
    (r"had", "has"),
    (r"(?:every|each) one of (?:them|those)", "each"),
    (r"each of (?:them|those)", "each"),
    (r"(?:whose|its|the) (?:first |only )?child(?:ren)? (?:is|are)", "which has"),
    (r"(?:first |only )?child(?:ren)? (?:is|are)", "has"),
    (r"as (?:its|the|a) (?:first |only )?child(?:ren)?", "inside"),
    (r"(it|that|which|each) (?:only |just |also )?(?:needs|wants|takes)", r"\1 has"),
    (r"(class|id) ([\w-]+) n", r"\1 \2 and"),
    (r"give (it|them|each(?: of them| one)?)", r"\1 has"),
    (r"for (?:my|our) [a-z]+(?: (?:page|site|website|project|app))?", ""),
    (r"(?:and )?nothing (?:else|more|fancy)|no wrapper|in the end", ""),
    (r"artical(s?)", r"article\1"),
    (r"brake", "break"),
    (r"from (?=in)(inside|within)", r"\1"),
    (r"one more", "another"),
    (r"one such", "the"),
    (r"(class|id) of it is", r"\1"),
    (r"in every one", "in each"),
    (r"(both|all) (?:items|of them) (have|has)", r"\1 \2"),
    (r"(\d+) ?(?:x|by) ?(\d+) table", r"table with \1 rows with \2 cells"),
    (r"(\w+)[ -]row (textarea|text area)", r"\2 rows \1"),
    (r"each of(?= (?:\d+|two|three|four|five|six|seven|eight|nine|ten) )", ""),
    (r"(inside|within),? (?:is|are|there is|there are|there's|goes|go|comes?|sits?)", r"\1 put"),
    (r"(?:but )?(?:also|still) (?:in|inside) (?:the )?(?:same )?[a-z]+", ""),
    (r"new tab \((?:target )?_blank\)", "new tab"),
    (r"(?:\d|two|three|four) things in it:", ""),
    (r"things(?= in)", "items"),
)


def plainly(ask: str) -> str:
    """Rewrite wordy or misspelt turns of phrase, and drop any preamble."""
    for pattern, plain in REWRITES:
        ask = re.sub(rf"(?i)(?<![\w#./-])(?:{pattern})(?![\w-])", plain, ask)
    return _without_preamble(ask)


def _without_preamble(ask: str) -> str:
    """Drop an opening such as "I'm making a blog, so" when it names no element."""
    found = re.match(
        r"(?i)(?:(?:hi|hey|hello|so|ok)\W+)*(?:i'?m |i am )?\w+ing [a-z -]+?(?:[,.:]| so | and )",
        ask,
    )
    nouns = "|".join([*NOUNS.values(), *TAGS])
    if found and not re.search(rf"(?i)\b(?:{nouns})s?\b(?! page| app| site)", found[0]):
        return ask[found.end() :]
    return ask


def respell(word: str) -> str | None:
    """A known word that is one slip of the fingers away."""
    for singular in (word, word.removesuffix("s")):
        near = [known for known in VOCABULARY if _one_slip(singular, known)]
        if near:
            return max(near, key=lambda k: (sorted(k) == sorted(singular), k not in FILLER, len(k)))
    return None


def _one_slip(a: str, b: str) -> bool:
    if min(len(a), len(b)) < 3 or abs(len(a) - len(b)) > 1 or a[0] != b[0]:
        return False
    long = len(a) > 4  # In a short word, a replaced letter makes another word: call, cell.
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    return a[1:] == b or a == b[1:] or (long and a[1:] == b[1:]) or a[1::-1] + a[2:] == b
