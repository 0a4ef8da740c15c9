package extract

// Wall is something that a site shows in place of a page. Its value reads well in a sentence.
type Wall string

// The kinds of wall.
const (
	NoWall    Wall = ""
	Captcha   Wall = "a CAPTCHA"
	Challenge Wall = "a script challenge" // a real browser may pass it unaided
	SignIn    Wall = "a sign-in wall"
)
