// Package s3store is the store that several log servers share: tiles in an S3
// bucket, and their order agreed in a MySQL database. It is apart from
// translog so that only the server links the AWS SDK.
package s3store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/go-sql-driver/mysql"
	"github.com/transparency-dev/tessera/storage/aws"

	"github.com/bailiff/bailiff/enforcer/translog"
)

const maxConnections = 16

// Config locates the store. Credentials and region come from the AWS SDK's usual sources.
type Config struct {
	// Location is s3://BUCKET.
	Location string
	// Endpoint is the address of an S3 service other than Amazon's.
	Endpoint string
	// DSN is USER:PASSWORD@tcp(HOST:PORT)/DATABASE.
	DSN string
}

// Backend returns Tessera's S3 and MySQL driver.
func Backend(ctx context.Context, c Config) (translog.Backend, error) {
	location, err := url.Parse(c.Location)
	if err != nil || location.Scheme != "s3" || location.Host == "" {
		return translog.Backend{}, fmt.Errorf("%q is not of the form s3://BUCKET", c.Location)
	}
	// Tessera 1.0.4 applies a prefix twice when it resumes after a crash, and then never publishes again.
	if strings.Trim(location.Path, "/") != "" {
		return translog.Backend{}, fmt.Errorf("a log takes a whole bucket; write s3://%s", location.Host)
	}
	// The parser's error could quote the password.
	if dsn, err := mysql.ParseDSN(c.DSN); err != nil || dsn.DBName == "" {
		return translog.Backend{}, errors.New("the MySQL address is not of the form USER:PASSWORD@tcp(HOST:PORT)/DATABASE")
	}
	sdk, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"))
	if err != nil {
		return translog.Backend{}, fmt.Errorf("load the AWS settings: %w", err)
	}
	driver, err := aws.New(ctx, aws.Config{
		SDKConfig: &sdk,
		S3Options: func(options *s3.Options) {
			options.DisableLogOutputChecksumValidationSkipped = true
			if c.Endpoint != "" {
				options.BaseEndpoint, options.UsePathStyle = &c.Endpoint, true
			}
		},
		Bucket:       location.Host,
		DSN:          c.DSN,
		MaxOpenConns: maxConnections,
		MaxIdleConns: maxConnections,
		HTTPClient:   translog.WitnessClient(),
	})
	return translog.Backend{Driver: driver, CheckpointInterval: time.Second, Absent: absent}, err
}

// absent also reads the text, since Tessera flattens the SDK's error for a tile.
func absent(err error) bool {
	missing := new(types.NoSuchKey).ErrorCode()
	return errors.Is(err, fs.ErrNotExist) || (err != nil && strings.Contains(err.Error(), missing))
}
