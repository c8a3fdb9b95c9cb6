"""Random pages, as untidy as real ones. Each word is different, so a position that is off shows."""

import re
from itertools import count

WORD = re.compile(r"w[0-9]+x")

_SMALL = [
    *(" ", "  ", "\n", "\r\n", "\t", "<br>", "<br/>", "</br>", "<hr>", "<wbr>", "<img alt='a > b'>", "<input value=x>"),
    *(
        "&amp;",
        "&nbsp;",
        "&lt;",
        "&#128512;",
        "&#x41;",
        "&#13;\n",
        "&#11;",
        "&copy",
        "&notit;",
        "&nope;",
        "& ",
        "< ",
        ">",
    ),
    *(
        "😀",
        "👩‍👩‍👧",
        "e\u0301",
        "東京",
        "\u00ad",
        "<!-- <p>note</p> -->",
        "<![CDATA[ x > y ]]>",
        "<?xml v?>",
        "<!DOCTYPE html>",
    ),
    *("<script>if (a < b) f('<p>')</script>", "<style>q > q { color: red }</style>", "<title>a &amp; <b></title>"),
    *("<iframe src='/frame'>framed</iframe>", "<textarea>\n<i class=''>typed &lt;</textarea>", "<meta charset=utf-8>"),
    "<noscript><iframe src='/frame'></iframe><img height=1 style='display: none;' alt onload=f() data-x></noscript>",
    "<noscript><img src='data:,' srcset='a.png 1x,b.png 2x' title='\"A\" &amp; B' class=''></noscript>",
    *("<svg><title>chart</title><path d='M0 0'/><text>axis</text></svg>", "<select><option>one<option>two</select>"),
]
_NAMES = "p p div b i a span font h1 ul li dl dt dd pre blockquote table tr td th caption template button form body"
_ATTRIBUTES = ["", "", "", "", " class='x'", " hidden", " hidden='hidden'", " style='display:none'", " onclick='a>b'"]
_ATTRIBUTES += [" style='display:block'", " style='display: flex'"]


def random_page(random):
    """`random` is a `random.Random`."""
    words = (f"w{number}x" for number in count())

    def content(depth):
        return "".join(piece(depth) for _ in range(random.randint(1, 5)))

    def piece(depth):
        roll, name = random.random(), random.choice(_NAMES.split())
        if roll < 0.3 or not depth:
            return random.choice(["", " "]) + next(words)
        if roll < 0.62:
            return random.choice(_SMALL)
        if roll < 0.68:
            return f"<table>\n<tr><td>{content(depth - 1)}</td> <td>{content(depth - 1)}</td></tr></table>"
        if roll < 0.73:
            return f"</{name}>"
        attributes = "" if name == "body" else random.choice(_ATTRIBUTES)  # which would hide the whole page
        start = f"<{random.choice([name, name.upper()])}{attributes}>" + random.choice(["", "\n"])
        return start + content(depth - 1) + random.choice([f"</{name}>"] * 4 + [""])

    body = f"{content(3)}{content(3)} {next(words)}"
    whole = f"<!DOCTYPE html>\n<html>\n<head><title>Hi</title></head>\n<body>\n{body}</body>\n</html>\n"
    return random.choice(["", "", "\ufeff"]) + random.choice([body, whole])
