package clc

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strconv"
)

var integerSuffix = regexp.MustCompile(`\b(\d+|0[xX][[:xdigit:]]+)[uUlL]+\b`)

// evaluate gives the value of an integer expression of arithmetic, comparisons
// and logic, which Go parses as C does. A name, or anything else, is 0.
func evaluate(expr string) int64 {
	tree, err := parser.ParseExpr(integerSuffix.ReplaceAllString(expr, "$1"))
	if err != nil {
		return 0
	}
	return valueOf(tree)
}

func valueOf(e ast.Expr) int64 {
	switch e := e.(type) {
	case *ast.BasicLit:
		n, _ := strconv.ParseInt(e.Value, 0, 64)
		return n
	case *ast.ParenExpr:
		return valueOf(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return truth(valueOf(e.X) == 0)
		}
		return apply(e.Op, 0, valueOf(e.X))
	case *ast.BinaryExpr:
		return apply(e.Op, valueOf(e.X), valueOf(e.Y))
	}
	return 0
}

func apply(op token.Token, x, y int64) int64 {
	switch op {
	case token.ADD:
		return x + y
	case token.SUB:
		return x - y
	case token.MUL:
		return x * y
	case token.QUO:
		if y != 0 {
			return x / y
		}
	case token.REM:
		if y != 0 {
			return x % y
		}
	case token.LAND:
		return truth(x != 0 && y != 0)
	case token.LOR:
		return truth(x != 0 || y != 0)
	case token.EQL:
		return truth(x == y)
	case token.NEQ:
		return truth(x != y)
	case token.LSS:
		return truth(x < y)
	case token.LEQ:
		return truth(x <= y)
	case token.GTR:
		return truth(x > y)
	case token.GEQ:
		return truth(x >= y)
	}
	return 0
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
