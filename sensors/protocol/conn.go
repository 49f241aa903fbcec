package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/bailiff/bailiff/receipt"
)

const (
	maxMessageBytes = receipt.MaxSize + 1<<10
	// maxFiles is the kernel's SCM_MAX_FD.
	maxFiles = 253
)

// frame names the descriptors that came with its body, in their order.
type frame[T any] struct {
	_       struct{} `cbor:",toarray"`
	Handles []Handle
	Body    T
}

// Pair returns the two ends of a new socket: a connection, and a file for a child process.
func Pair() (*net.UnixConn, *os.File, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("socketpair: %w", err)
	}
	theirs := os.NewFile(uintptr(ends[1]), "socket")
	ours, err := Adopt(os.NewFile(uintptr(ends[0]), "socket"))
	if err != nil {
		theirs.Close()
	}
	return ours, theirs, err
}

// Adopt turns an inherited socket into a connection, and closes the file.
func Adopt(socket *os.File) (*net.UnixConn, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, errors.New("not a Unix socket")
	}
	return unixConn, nil
}

// Send writes one message. The caller keeps its own descriptors.
func Send[T any](conn *net.UnixConn, body T, files Files) error {
	message := frame[T]{Body: body}
	var descriptors []int
	for handle, f := range files {
		message.Handles = append(message.Handles, handle)
		descriptors = append(descriptors, int(f.Fd()))
	}
	encoded, err := receipt.Encode(message)
	if err != nil {
		return err
	}
	var rights []byte
	if len(descriptors) > 0 {
		rights = unix.UnixRights(descriptors...)
	}
	data := append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(encoded)), uint32(len(encoded))), encoded...)
	sent, _, err := conn.WriteMsgUnix(data, rights, nil)
	if err == nil && sent < len(data) {
		_, err = conn.Write(data[sent:])
	}
	return err
}

// Receive reads one message, and returns io.EOF if the peer is gone.
func Receive[T any](conn *net.UnixConn) (T, Files, error) {
	var none T
	length, received, err := receiveLength(conn)
	var message frame[T]
	if err == nil {
		message, err = receiveFrame[T](conn, length)
	}
	if err == nil && len(message.Handles) != len(received) {
		err = fmt.Errorf("%d descriptors came with a message that names %d", len(received), len(message.Handles))
	}
	files := Files{}
	for i, descriptor := range received {
		if err != nil || files[message.Handles[i]] != nil {
			unix.Close(descriptor)
			continue
		}
		files[message.Handles[i]] = os.NewFile(uintptr(descriptor), string(message.Handles[i]))
	}
	if err != nil {
		return none, nil, err
	}
	return message.Body, files, nil
}

func receiveLength(conn *net.UnixConn) (length uint32, descriptors []int, err error) {
	var header [4]byte
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, controlSize, _, _, err := conn.ReadMsgUnix(header[:], control)
	if errors.Is(err, io.EOF) || errors.Is(err, unix.ECONNRESET) {
		return 0, nil, io.EOF
	}
	if err != nil {
		return 0, nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	for _, message := range messages {
		rights, _ := unix.ParseUnixRights(&message)
		descriptors = append(descriptors, rights...)
	}
	_, err = io.ReadFull(conn, header[n:])
	return binary.BigEndian.Uint32(header[:]), descriptors, err
}

func receiveFrame[T any](conn *net.UnixConn, length uint32) (frame[T], error) {
	if length > maxMessageBytes {
		return frame[T]{}, fmt.Errorf("a message of %d bytes exceeds the limit of %d", length, maxMessageBytes)
	}
	data := make([]byte, length)
	if _, err := io.ReadFull(conn, data); err != nil {
		return frame[T]{}, err
	}
	return receipt.Decode[frame[T]](data)
}
