// Command release writes the generated files that packages ship. The Makefile runs it.
//
//	release page WASM WASM_EXEC_JS   the verifier page, on standard output
//	release man BAILIFF FOLDER       a manual page for each command
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"log"
	"os"

	"github.com/bailiff/bailiff/verifier/page"
)

func main() {
	log.SetFlags(0)
	err := errors.New("usage: release page WASM WASM_EXEC_JS | release man BAILIFF FOLDER")
	if len(os.Args) == 4 && os.Args[1] == "page" {
		err = writePage(os.Args[2], os.Args[3])
	} else if len(os.Args) == 4 && os.Args[1] == "man" {
		err = writeManual(os.Args[2], os.Args[3], nil, "")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func writePage(programFile, runtimeFile string) error {
	program, programErr := os.ReadFile(programFile)
	runtime, runtimeErr := os.ReadFile(runtimeFile)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, packErr := packer.Write(program)
	if err := errors.Join(programErr, runtimeErr, packErr, packer.Close()); err != nil {
		return err
	}
	return page.WriteVerifier(os.Stdout, packed.Bytes(), string(runtime))
}
