package logproof

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/receipt/text"
	"github.com/bailiff/bailiff/verifier"
)

// What Require can find.
const (
	CodeNotLogged    verifier.Code = "not_logged"
	CodeBadProof     verifier.Code = "bad_log_proof"
	CodeUnknownLog   verifier.Code = "unknown_log"
	CodeNotWitnessed verifier.Code = "not_witnessed"
)

// ReadProof returns the proof that lies beside a receipt's file.
func ReadProof(receiptFile string) ([]byte, error) {
	proof, err := text.ReadFile(receiptFile+Suffix, MaxProofSize)
	return []byte(proof), err
}

// Require lowers the report's verdict unless the proof beside receiptFile places
// the receipt in an anchored log, under a checkpoint that so many anchored witnesses cosigned.
func Require(report *verifier.Report, receiptFile string, anchors *receipt.Anchors, witnesses int) {
	if report.Receipt == nil {
		return
	}
	proof, err := ReadProof(receiptFile)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		report.Require(verifier.Unknown(verifier.Finding{
			Code: CodeNotLogged, Fix: "bailiff log add " + text.ShellWord(receiptFile),
			Detail: fmt.Sprintf("no proof shows that the receipt is in a log: %v", err),
		}))
	} else if err != nil {
		report.Require(verifier.Reject(verifier.Finding{Code: CodeBadProof, Detail: err.Error()}))
	} else {
		RequireProof(report, proof, anchors, witnesses)
	}
}

// RequireProof is Require for a proof that the caller has read.
func RequireProof(report *verifier.Report, proof []byte, anchors *receipt.Anchors, witnesses int) {
	if report.Receipt == nil {
		return
	}
	inclusion, err := Check(proof, Claim{Receipt, report.ID, report.Digest}, anchors, report.Action.Started)
	switch {
	case errors.Is(err, ErrUnknownLog) && len(anchors.InRole(receipt.RoleLog)) == 0:
		report.Require(verifier.Unknown(verifier.Finding{Code: CodeUnknownLog, Detail: "the anchors hold no LOG key to check the proof against"}))
	case err != nil:
		report.Require(verifier.Reject(verifier.Finding{Code: CodeBadProof, Detail: fmt.Sprintf("the log proof does not hold for this receipt: %v", err)}))
	case witnesses > 0:
		if err := inclusion.Checkpoint.Witnessed(anchors, witnesses); err != nil {
			report.Require(verifier.Unknown(verifier.Finding{Code: CodeNotWitnessed, Detail: err.Error()}))
		}
	}
}

// Witnessed checks that at least so many anchored witnesses cosigned c.
func (c Checkpoint) Witnessed(anchors *receipt.Anchors, quorum int) error {
	names := c.Cosigners(anchors)
	if len(names) >= quorum {
		return nil
	}
	return fmt.Errorf("the checkpoint needs the cosignatures of %d anchored witnesses and has %d [%s]", quorum, len(names), strings.Join(names, " "))
}
