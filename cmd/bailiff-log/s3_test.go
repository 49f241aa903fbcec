//go:build s3

package main

import (
	"database/sql"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// startMariaDB returns the address of an empty database.
func (f *fleet) startMariaDB() string {
	data, socket := filepath.Join(f.Base, "mariadb"), filepath.Join(f.Base, "mariadb.sock")
	f.Must(os.Mkdir(data, 0o700))
	server := f.Start(f.Command("mariadbd", "--no-defaults", "--user="+must(user.Current()).Username,
		"--datadir="+data, "--socket="+socket, "--skip-networking", "--skip-grant-tables"))
	address := "root@unix(" + socket + ")/"
	database := must(sql.Open("mysql", address))
	defer database.Close()
	f.Await(server, func() bool { _, err := database.Exec("CREATE DATABASE log"); return err == nil })
	return address + "log"
}

// startSeaweedFS returns an S3 endpoint that has the bucket.
func (f *fleet) startSeaweedFS(bucket string) string {
	data, port := filepath.Join(f.Base, "seaweedfs"), freePort()
	f.Must(os.Mkdir(data, 0o700))
	args := []string{
		"server", "-dir=" + data, "-ip=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=32",
		"-s3", "-s3.port=" + port, "-s3.port.iceberg=0", "-s3.localSocket=" + data + "/s3.sock", "-filer.localSocket=" + data + "/filer.sock",
	}
	for _, name := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, "-"+name+"="+freePort())
	}
	server, endpoint := f.Start(f.Command("weed", args...)), "http://127.0.0.1:"+port
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	f.Await(server, func() bool {
		_, err := client.CreateBucket(f.t.Context(), &s3.CreateBucketInput{Bucket: &bucket})
		return err == nil
	})
	return endpoint
}

func TestTwoServersShareS3AndMySQL(t *testing.T) {
	f := newFleet(t)
	f.Env = append(f.Env, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true")
	f.flags = []string{
		"--store", "s3://builds", "--s3-endpoint", f.startSeaweedFS("builds"),
		"--origin", "log.example/builds", "--key", filepath.Join(f.State, "keys", "log"),
	}
	f.Env = append(f.Env, mysqlVariable+"="+f.startMariaDB())
	f.survive(2)
}
