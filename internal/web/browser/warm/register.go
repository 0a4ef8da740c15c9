package warm

import "github.com/devinify/devinify/internal/base/helper"

func init() { helper.Register(ServeIfAsked) }
