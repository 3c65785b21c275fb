package keygen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// bucketDigits is how much of a file ID its bucket's number replaces.
const bucketDigits = 8

// Bucket returns the bucket of a record key, in a table that has [Spec.Buckets].
func (s Spec) Bucket(key string) int {
	// This is the hash of a Java list that holds the values.
	hash := int32(1)
	if len(s.KeyNames) < 2 {
		hash = 31*hash + javaHash(key)
	} else {
		for i, name := range s.KeyNames {
			var value string
			value, key = cutKeyPart(key[min(len(name)+1, len(key)):], s.KeyNames[i+1:])
			if value == nullKeyPart || value == emptyKeyPart {
				value = ""
			}
			if len(s.BucketFields) == 0 || slices.Contains(s.BucketFields, name) {
				hash = 31*hash + javaHash(value)
			}
		}
	}
	return int(hash&0x7FFFFFFF) % s.Buckets
}

// cutKeyPart cuts text at the comma before the next field's name.
func cutKeyPart(text string, later []string) (value, rest string) {
	for i := 0; len(later) > 0 && i < len(text); i++ {
		if text[i] == ',' {
			if after, found := strings.CutPrefix(text[i+1:], later[0]); found && strings.HasPrefix(after, ":") {
				return text[:i], text[i+1:]
			}
		}
	}
	return text, ""
}

func javaHash(text string) (hash int32) {
	for _, r := range text {
		if r > 0xFFFF {
			var high rune
			high, r = utf16.EncodeRune(r)
			hash = 31*hash + high
		}
		hash = 31*hash + r
	}
	return hash
}

// BucketOfFileID returns the number that a file ID begins with, if it begins with one.
func BucketOfFileID(id string) (int, bool) {
	if len(id) < bucketDigits {
		return 0, false
	}
	bucket, err := strconv.ParseUint(id[:bucketDigits], 10, 31)
	return int(bucket), err == nil
}

// BucketFileID makes a new file ID, which begins with a UUID, that of a bucket.
func BucketFileID(bucket int, fileID string) string {
	return fmt.Sprintf("%0*d%s", bucketDigits, bucket, fileID[bucketDigits:])
}
