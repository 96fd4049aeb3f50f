"""The phrases by which a review reports a problem or asks for something, in English and French.

No phrase names a kind of app. docs/benchmarks.md has their agreement with people's labels.
"""

_NOT = (
    r"(?:can(?:no|.?)t|can not|(?:could|would|does|do|did|is|are|was|has|have|wo)(?: no|n.?)t"
    r"|dose?n.?t|will not"
    r"|unable to|not|never"
    r"|no longer) (?:(?:even|always|ever|be|been|being|able to|seem to|want to|really|properly"
    r"|automatically|get (?:it|them) to) )*"
)
_CANNOT = r"(?:can(?:no|.?)t|can not|couldn.?t)"
_GOOD = (
    "(?:nice|great|good|cool|helpful|useful|handy|better|best|awesome|amazing|brilliant|perfect|fantastic|wonderful"
    "|ideal|beneficial|appreciated|easier|convenient|excellent|lovely)"
)

PROBLEM = (
    # A fault by its name
    r"bug(?:s|gy|ged)?\b|crash|glitch|error|broken\b|broke\b|malfunction|faulty"
    r"|unusable|unstable|unreliable",
    r"unresponsive|inaccura|incorrect|erratic"
    r"|not (?:very |always |at all )?(?:accurate|correct|reliable)",
    r"(?:is|are|always|often|the|shows?|gives?) wrong\b",
    r"(?:having|some|same|many|few|constant|serious|major|frequent|occasional"
    r"|still|lots? of|full of) (?:[a-z]+ )?"
    r"(?:issues?|problems?|troubles?)\b",
    r"(?:has|have|had) (?:issues|problems|trouble)\b|trouble [a-z]+ing\b",
    r"(?:sync[a-z]*|connect[a-z]*|technical|server|log.?in|loading) (?:issues?|problems?)",
    # What the app does wrong
    r"freezes|(?:keeps?|app|screen|it|constantly|always) (?:freez|froz|hangs)|force.?(?:clos|stop)",
    r"stuck (?:on|at|in)\b|(?:blank|black|white) (?:screen|page)|nothing happens",
    r"keeps? (?:on )?(?:clos|stopp|say|ask|tell|loo?s|dropp|logg|kick|rest(?:art)?"
    r"|reset+|shutt|cutt|buffer)ing",
    r"(?:stop(?:ped|s)|quits?) (?:work|load|open|sync|record|count|track|play"
    r"|send|show|connect|respond|updat)",
    r"(?:has|app) stopped|fail(?:s|ed|ing|ure)|disconnect|disappear|time[sd] out",
    r"drop(?:s|ped|ping) (?:out|(?:the )?connection)",
    r"los(?:es|t|ing) (?:all |my |the |its )*(?:connection|data|progress|history)",
    r"battery (?:drain|hog)"
    r"|(?:drain|kill|eat)(?:s|ed|ing)? (?:up )?(?:my |the |your )?(?:phone.?s? )?battery",
    # What the app fails to do
    rf"{_NOT}(?:work|function|load|open\b|sync|(?:re)?connect|pair|play(?:ing)?\b"
    r"|start\b|launch|install|download"
    r"|upload|refresh|respond|log ?[io]n|sign ?[iu]|access|recogni[sz]|register"
    r"|detect|saving|showing|updating"
    r"|counting|recording|tracking|displaying|appear|receiv|go through)",
    r"(?:does(?: no|n.?)t|won.?t|will not|did(?: no|n.?)t) (?:even |always )?"
    r"(?:update|record|count|save|track|show|display|send)\b",
    rf"{_CANNOT} (?:even |seem to )?get (?:it|my|the|this|in|into|past)\b|(?:unable|not able) to\b",
    r"won.?t (?:let|allow)\b",
    # When the fault began, and what was tried
    r"(?:since|after) (?:the |this |your |an? )?(?:last |latest |recent |new "
    r"|most recent )?(?:update|upgrade)",
    r"used to work|(?:was working|worked) (?:fine|great|well|perfectly) (?:until|before|till)"
    r"|mess(?:ed|es) up",
    r"re.?install|reboot|clear(?:ed|ing) (?:the |my )?cache",
    r"(?:please|pls|plz|needs? (?:to|a)) (?:[a-z]+ )?fix"
    r"|fix (?:it|this|your|the|that|please|pls|asap)\b",
    r"(?:be|get|gets|not|until) (?:fixed|resolved)|needs fixing",
    # French
    r"beug|bogue|bugg?u?(?:e\b|é)|plant(?:age|e\b)|erreur|erron[ée]|dysfonction"
    r"|inutilisable|instable",
    r"probl[eèé]mes?\b|soucis?\b|pbs?\b|d[ée]conn?ec?[tx]|[eé]chec|[eé]choue"
    r"|se (?:ferme|fige|bloque)|bloqu[ée]",
    r"(?:fonctionn|march|synchronis|connect|ouvr|affich|compt|enregistr|charg"
    r"|d[ée]marr|arriv)e(?:nt)? "
    r"(?:toujours |m[êe]me |tr[èe]s )?(?:pas|plus|mal|jamais)\b",
    r"impossible (?:de |d['’ ]|[àa] )|ne (?:se |s['’])(?:fait|met|lance) (?:pas|plus)"
    r"|ne peu[xt] plus",
    r"(?:plus|pas) de (?:synchro|connexion|notif)|pertes? de|r[ée]install"
    r"|d[ée]sinstaller|corrige[rz]",
    r"fauss?(?:es?|x)\b",
    r"depuis (?:la |cette |les )?(?:derni[èe]res? |nouvelle )?(?:mises? [àa] jour|maj\b)"
    r"|(?:ont|a) disparu",
)

NO_PROBLEM = (
    r"(?:no|zero|without(?: any)?|free of|never (?:had|has) (?:an?|any)) (?:[a-z]+ )?"
    r"(?:bug|crash|glitch|error|fail|issue|problem"
    r"|trouble)[a-z]*(?:(?:,| or| and) (?:bug|crash|glitch|error)[a-z]*)*",
    r"(?:never|does(?: no|n.?)t|has(?: no|n.?)t) (?:crash|glitch|fail|freez|disconnect)[a-z]*"
    r"|(?:bug|glitch).free",
    r"(?:aucune?|sans|(?:pas|jamais)(?: eu)? d(?:e |['’])) ?(?:probl[eèé]me"
    r"|souci|pb|bug|erreur|plantage)s?",
)
"""Phrases that name a fault in order to deny it, such as "no bugs"."""

REQUEST = (
    # Asking
    r"(?:please|pls|plz|kindly|(?:could|can|will|would) (?:you|u|we)|should"
    r"|(?:you|they) (?:could|need to)|needs to"
    r"|hope (?:you|they)(?: can| will)?),? (?:please |also |just )?(?:add"
    r"|allow|bring|include|support|give|provide"
    r"|let (?:us|me)|offer|enable|introduce|implement|integrate|consider|create"
    r"|make (?:it|an?|the)|put|get an?"
    r"|have an?|restore|remove|change|improve)\b",
    r"[.!?]+\s*(?:add|allow|include|provide|give us) (?:an?|more|the|some|support)\b",
    r"suggestion\b|(?:i|would) suggest\b|feature request"
    r"|only (?:improvement|thing (?:i.d|i would|missing))",
    r"why (?:can.?t|don.?t|is there no|there (?:is|are) no|isn.?t there|doesn.?t)\b",
    # Wishing
    r"wish(?:ed)? (?:that|there|it|you|they|we|the|this|my|i (?:could|can|was))\b"
    r"|(?:just|only) wish\b",
    r"(?:would|[a-z]+['’]d|will|could) (?:also "
    rf"|really )?be (?:(?:an?|really|so|even|very|much|more|a lot) )*{_GOOD}",
    r"(?:would|[a-z]+['’]d) (?:also |really |just )?(?:love|like|prefer|appreciate|change)\b",
    r"would (?:really )?(?:help|make (?:it|this|the app))\b|(?:would|could) be (?:5|five|4)\b",
    r"(?:(?:5|five).?stars?|better|perfect) if\b|if only\b|if (?:you|they|it|we|i) could\b"
    r"|if there (?:was|were)\b",
    r"(?:could use|could do with|(?:could|can) be improved|could be (?:a (?:little|bit) )?more)\b",
    # What is lacking
    r"(?:an|no|add(?: the)?|(?:have|had|need|want|miss) the) (?:option|ability"
    r"|possibility|facility) (?:to|for|of)\b",
    r"(?:a|is no|[a-z]+['’]s no) way (?:to|of|for)\b"
    r"|(?:to|could|you|should) add (?:an?|more|some|support)\b",
    r"needs? (?:an? (?:better|way|feature|new|widget|setting)|more|better|improvement)"
    r"|needs to (?:have|be)\b",
    r"should (?:also )?(?:have (?:an?|more|the)|be able|be an?|be possible|be added)\b",
    r"missing (?:an? |some |the )?(?:feature|option|function)"
    r"|(?:is|are|thing|that.?s|what.?s) missing|lacks\b",
    r"needs? (?:an? )?(?:[a-z]+ ){0,2}(?:features?|options?|mode|widgets?|integration)\b",
    r"(?:not|isn.?t|aren.?t) (?:available|supported|compatible)",
    # What was taken away
    r"(?:bring|put|add|give us) (?:[^\s.!?]+ ){0,4}back\b"
    r"|(?:want|need) (?:it|them|the (?:[^\s.!?]+ ){1,3}) ?back\b",
    r"(?:you|they|have|has|was|were|been|update|why|and) remov(?:ed?|ing)"
    r"|removal of|discontinu|i (?:really )?miss\b",
    r"t(?:ook|aken|aking) (?:away|out)|(?:got|get|getting) rid of"
    r"|no longer (?:available|support|has|have)",
    # French
    r"(?:serait|ce serai) (?:vraiment |tr[èe]s |plus |encore )?(?:bien|top"
    r"|super|parfait|g[ée]nial|pratique|utile"
    r"|int[ée]ressant|sympa|mieux|cool|un plus|possible|judicieux|agr[ée]able"
    r"|souhaitable|appr[ée]ci|l[ae] bienvenu)",
    r"(?:pourri?ez|pouvez).vous (?:r?ajouter|mettre|remettre|int[ée]grer"
    r"|cr[ée]er|proposer|faire en sorte)",
    r"serait.il|(?:aimerai|souhaiterai|voudrai|aurais aim)|faudrait|devriez"
    r"|am[ée]liorable|[àa] am[ée]liorer",
    r"(?:il|y|mais|me|ça|ca) manque|manque (?:juste|plus qu|une?\b|l[ae'’]|quelques|cruellement)"
    r"|manquerait",
    r"regrette\b|(?:un|seul|petit) regret",
    r"dommage,? (?:qu['’ ](?:on|il n)|que l['’]on|de ne|pas|on|l['’]abs)"
    r"|pas d['’]option|absence d|ne propose pas",
    r"r?ajoutez|(?:d['’]|pouvoir |faut )r?ajouter|[àa] quand\b"
    r"|(?:une|la|pas de|il) possibilit[ée] d|plus possible d",
    r"remettez|merci de remettre|(?:avoir|avez|ont|[ée]t[ée]) (?:supprim|enlev|retir)"
    r"|suppression d|ne pas pouvoir",
)

IMPLIED_REQUEST = (
    # What the app does not let one do
    rf"(?:{_CANNOT}|can no longer|(?:unable|(?:not|no longer) able|impossible|not possible) to) "
    r"(?:even |manually |easily )?(?:add|edit|delete|remove|change|customi[sz]e|disable|choose"
    r"|turn (?:it |them |this )?off|select|adjust|hide|sort|export|import|rename|opt|set|modify"
    r"|filter)\b",
    r"do(?:es)?(?: no|n.?)t (?:even )?(?:let (?:you|me|us)|allow|support|offer|include"
    r"|integrate)\b|does(?: no|n.?)t (?:even )?have (?:an?|the|any)\b",
    r"(?:no|lack of|lacking) (?:[a-z]+ ){0,2}(?:options?|support for|integration|widgets?"
    r"|features?|mode|customi[sz]ation)\b",
    # What should change
    r"room for improvement|(?:requires?|needs?) (?:some |a lot of |much )?(?:improv|work\b)"
    r"|could benefit|(?:only|one|my) (?:recommendation|wish)\b",
    r"(?:until|unless|once|if) (?:you|they) (?:add|make|bring|allow|include)",
    r"(?:would|will|[a-z]+['’](?:d|ll)) (?:have )?(?:given?|rated?) (?:it |this |you )?(?:a )?"
    r"(?:5|five|more|higher|full)",
    r"why do(?:es)? (?:it|you|this|the app|i) (?:[a-z]+ )?(?:need|want|require|have to)"
    r"|stop (?:asking|forcing)",
    r"is there (?:an?|any) option|any (?:chance|plans?) (?:you|of|to|for)\b",
    # What is gone
    r"(?:features?|options?|functions?|functionality|widgets?) (?:[a-z]+ ){0,3}"
    r"(?:gone|removed|missing|deleted|dropped)",
    r"(?:los(?:t|ing)|delet(?:ed|ing)|dropp(?:ed|ing)|eliminat[a-z]+|fewer) (?:[a-z]+ ){0,3}"
    r"(?:features?|options?|functionality|functions?)\b",
    r"(?:go|change it|switch|revert) back to the (?:old|previous)"
    r"|prefer(?:red)? the (?:old|previous)",
    # French
    r"manque (?:de|des|sur|peut|encore|toujours|aussi|seulement)\b|dommage (?:aussi )?qu",
    r"perfectible|sugg[eéè](?:stion|r)|pourquoi ne pas",
    r"(?:on ne (?:peut|puisse)|ne permet) (?:toujours |m[êe]me )?(?:pas|plus)|pas (?:la )?possib",
    r"aurai[st]? (?:[ée]t[ée]|appr[ée]ci|pr[ée]f[ée]r|souhait)"
    r"|(?:appr[ée]cie|pr[ée]f[ée]re|r?ajoute)rai",
    r"seul (?:petit )?(?:b[ée]mol|reproche|d[ée]faut)",
)
"""Requests that are worded as complaints. They count for the theme, and play no part in a tone."""

OPENING_REQUEST = r"\A\s*(?:add|allow|bring|remove|needs?) "
"""These verbs ask for something only as a review's first word."""
