//go:build js && wasm

// Command wasm is the verifier inside the page that `make verifier-page` builds.
package main

import (
	"encoding/json"
	"syscall/js"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier/page"
)

func main() {
	js.Global().Set("bailiffLimit", receipt.MaxSize)
	js.Global().Set("bailiffGrade", js.FuncOf(grade))
	select {}
}

// grade takes an array of {name, bytes}, and returns a page.Answer as JSON.
func grade(_ js.Value, args []js.Value) any {
	files := make([]page.Dropped, args[0].Length())
	for i := range files {
		file := args[0].Index(i)
		files[i] = page.Dropped{Name: file.Get("name").String(), Content: make([]byte, file.Get("bytes").Length())}
		js.CopyBytesToGo(files[i].Content, file.Get("bytes"))
	}
	answer, err := json.Marshal(page.GradeDropped(files))
	if err != nil {
		panic(err) // an Answer holds only encodable types
	}
	return string(answer)
}
