"""The wording of error pages, interstitials and JavaScript placeholders. No phrase excludes a page on its own."""

import re


def _compile_any(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.I)


_ERROR_WORD = r"(?:http(?: status| error)?|error|erreur|fehler|errore?|erro|fout|błąd|hata|ошибка|エラー|错误|오류)"
_STATUS_CODE = r"(?:40[0134]|410|429|50[0234])"
_NOT_FOUND_REASON = "|".join(
    (
        r"(?:(?:the |this |that |requested )*(?:page|file|article|post|product|content|document|object|resource|url) )"
        r"(?:(?:is |was )?not (?:found|available)|(?:can.?t|cannot|could ?n.t) be found|does(?: not|n.t) exist)",
        r"not found|nothing found|no such (?:page|article|file)",
        r"(?:seite )?(?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)|p[aá]gina n[aã]?o encontrada",
        r"pagina (?:non trovata|niet gevonden|nu a fost găsită)|sidan (?:hittades inte|kunde inte hittas)",
        r"siden (?:blev ikke fundet|ble ikke funnet)|sivua ei löy(?:dy|tynyt)|nie znaleziono strony",
        r"strona nie została znaleziona|stránka nenalezena|az oldal nem található|sayfa bulunamad\w",
        r"halaman tidak ditemukan|không tìm thấy trang|страница не найдена|сторінку не знайдено",
        r"η σελίδα δεν βρέθηκε|الصفحة غير موجودة|הדף לא נמצא|पेज नहीं मिला|ไม่พบหน้า\w*",
        r"(?:お探しの)?ページ[がは]見つかりません(?:でした)?|[页頁]面(?:不存在|未找到)|找不到[网網页頁][页頁面]",
        r"페이지를 찾을 수 없습니다",
    )
)
_REASON = (
    rf"{_NOT_FOUND_REASON}|access denied|internal server error|server error"
    r"|service (?:temporarily )?unavailable|bad gateway|gateway time-?out|too many requests"
)
_ERROR_PREFIX = rf"(?:(?:{_ERROR_WORD}|{_STATUS_CODE}|oops|sorry)\W*)"

ERROR_HEADING = _compile_any(
    rf"\W*{_ERROR_PREFIX}{{0,3}}(?:{_REASON})\W*{_ERROR_PREFIX}{{0,2}}",
    rf"\W*(?:{_ERROR_WORD}\W*{_STATUS_CODE}|{_STATUS_CODE}\W*(?:{_ERROR_WORD}|forbidden|gone|unauthorized))\W*",
)
"""Matches a whole heading."""

AMBIGUOUS_ERROR_HEADING = _compile_any(rf"\W*(?:{_ERROR_WORD}|404|410)\W*")
"""Matches a whole heading that may also name a subject."""

_NOT_FOUND_SENTENCES = (
    r"\bseite\b.{0,50}(?:nicht gefunden|existiert (?:leider )?nicht)",
    r"\bpage\b.{0,50}(?:introuvable|n.existe (?:pas|plus))",
    r"\bp[aá]gina\b.{0,50}(?:n[aã]?o (?:existe|foi encontrada|se (?:ha )?encontr)|non (?:esiste|è stata trovata))",
    r"\bpagina\b.{0,50}(?:bestaat niet|niet (?:worden )?gevonden)",
    r"страница.{0,50}не (?:найдена|существует)",
    r"お探しのページ.{0,30}(?:見つかりません|存在しません)|[访訪][问問]的[页頁]面不存在",
)

ERROR_SENTENCE = _compile_any(
    r"^\W*(?:(?:sorry|oops|whoops|unfortunately|we.re sorry|we are sorry|but|it (?:looks like|seems))\W+)*"
    r"(?:(?:the|this|that) (?:requested )?(?:page|url|article|story|document|content|resource)\b"
    r"(?: you\b.{0,40}?| requested| \S*/\S*)? (?:(?:was|is|has|could|can|does) ?(?:not|n.?t|.t)(?: be| been)? "
    r"(?:found|exist|available)|(?:is )?no longer (?:exists|available))"
    r"|we (?:\w+ ?(?:not|n.?t|.t)|(?:are|were) unable to)(?: seem to)? find (?:the|that|this|what)\b(?: page| you)"
    r"|nothing was found at this location|an? (?:unexpected |internal )?error (?:has )?occurred)",
    *_NOT_FOUND_SENTENCES,
)

NOT_FOUND = _compile_any(
    r"\b4(?:04|10)\b|(?:not|n.t)(?: be)? (?:found|find|exists?)\b|\bno longer (?:exists?|available)",
    _NOT_FOUND_REASON,
    *_NOT_FOUND_SENTENCES,
)
"""Matches anywhere in what is already known to be an error page."""

ERROR_ADVICE = _compile_any(
    r"\b(?:go|head|return|get) (?:back|to (?:the|our) home)|\b(?:try|use) (?:a |the |our |using )*search",
    r"\b(?:may|might) have been (?:re)?(?:moved|deleted|named)|\bcheck the (?:url|address|spelling)",
    r"\btry again\b|\bcontact (?:us|the (?:site |server )?(?:administrator|webmaster))|\bmistyped\b",
)

CHALLENGE_HEADING = _compile_any(
    r"\W*(?:just a moment|one moment,? please|one more step|please wait|attention required|security check(?:point)?"
    r"|checking your browser|(?:human|bot) verification|are you (?:a )?(?:robot|human)|robot (?:check|or human)|captcha"
    r"|pardon our interruption|ddos-guard|making sure you.re not a bot|verifying your browser"
    r"|(?:nur )?einen? moment(?: bitte)?|un (?:instant|momento)|um momento|even geduld|один момент"
    r"|しばらくお待ちください|[请請]稍候|잠시만 기다리십시오)\W*"
)

CHALLENGE_SENTENCE = _compile_any(
    r"\b(?:verify|verifying|confirm|prove|make sure|making sure) (?:that )?you(?: are|.re) "
    r"(?:(?:a )?human|not a (?:ro)?bot)",
    r"\bchecking (?:your browser|if the site connection is secure)|\bunusual traffic from your\b",
    r"\breview the security of your connection|\bcomplete the security check|\byour request is being verified",
    r"\bdass sie (?:ein mensch|kein roboter) sind|\bque vous (?:êtes (?:un )?humain|n.êtes pas un robot)",
    r"\bque (?:usted es|eres|você é) (?:un (?:ser )?)?humano|\bche (?:tu )?(?:sei|sia) (?:un essere )?umano",
    r"что вы (?:человек|не робот)|人間であることを確認|(?:验证|确认)您?是否?是?真人|사람인지 확인",
)

_SITE = r"(?:(?:this|the|our) (?:web ?site|site|server|service|system|page)s?(?: is| are)|we(?: are|.re))"
_MAINTENANCE = r"(?:(?:some|scheduled|planned|routine|emergency|site|server|system) ){0,2}maintenance"
_OUTAGE = (
    rf"(?:(?:currently|temporarily) )?(?:(?:down|offline|closed|unavailable) for|under(?:going)?|performing|doing) "
    rf"{_MAINTENANCE}|temporarily (?:unavailable|down|offline)"
)

OUTAGE_HEADING = _compile_any(
    rf"\W{{0,3}}(?:(?:(?:web ?site|site|service) )?(?:{_OUTAGE})|{_MAINTENANCE}(?: mode| in progress)?"
    r"|be (?:right )?back(?: soon| shortly)?|too many requests|service unavailable"
    r"|wartung(?:sarbeiten|smodus)|(?:site )?en maintenance|(?:sitio )?en mantenimiento|(?:sito )?in manutenzione"
    r"|(?:site )?em manutenção|メンテナンス中|(?:网站|系统)维护中?)\W{0,3}"
)

OUTAGE_SENTENCE = _compile_any(
    rf"\b{_SITE} (?:{_OUTAGE})|\bwe(?: will|.ll) be (?:right )?back (?:online )?(?:soon|shortly)",
    r"\bunavailable for scheduled maintenance\b",
)
"""The subject must be the site: "The pool is under maintenance" is content."""

_SIGN_IN = r"(?:sign|log)[ -]?(?:in|on)"

SIGN_IN_HEADING = _compile_any(
    rf"\W{{0,3}}(?:(?:please |members? |user |account )?{_SIGN_IN}(?: required| to (?:continue|your account))?"
    r"|authentication required|anmeld(?:en|ung)|connexion|se connecter|iniciar ses(?:ión|são)|accedi|inloggen"
    r"|вход|ログイン|登[录錄入]|로그인)\W{0,3}"
)

SIGN_IN_SENTENCE = _compile_any(
    rf"\b{_SIGN_IN} to (?:continue|(?:view|see|read|access) this)\b",
    r"\bmust be (?:signed|logged) in to (?:view|see|access)",
)

JAVASCRIPT_PLACEHOLDER = _compile_any(
    r"^\W*(?:loading|please wait|redirecting|skip to (?:main )?content)\W*$",
    r"^\w[\w ]{0,24}(?:\.\.\.|…)$",
    r"(?:(?:please|to|must) (?:enable|turn on|activate)|^enable) javascript",
    r"(?:site|page|app|application) (?:requires|needs) javascript",
    r"javascript (?:is (?:required|disabled|turned off|not (?:enabled|available))|must be enabled)",
    r"without javascript enabled|^please enable it\b",
    r"(?:aktivieren sie|activer|activez|activa|habilita|ative|abilita|включите|启用) ?(?:o |el )?javascript",
    r"javascript ?(?:aktivieren|を有効に)",
)
"""Matches a sentence that a script would replace."""
