package parquetfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const (
	bytesPerValue = 2 // What a value counts towards the limit at least, as "0," does in CSV.
	// maxListPage bounds the elements in a page of lists, and so in a row, which
	// takes 24 bytes for each. Writers end a page at about 1 MiB.
	maxListPage = 1 << 24
)

// checkPages adds up what the pages hold, then sees that each expands to the
// size that it claims. The library believes the claims when it allocates and
// ignores them when it decompresses, so a small file could take all memory.
func (r *Reader) checkPages(ctx context.Context, content *io.SectionReader) error {
	var size, values int64
	err := r.eachPage(ctx, content, func(column int, _ format.CompressionCodec, h *format.PageHeader, _ []byte) error {
		count := int64(h.DataPageHeader.V.NumValues) + int64(h.DataPageHeaderV2.V.NumValues) + int64(h.DictionaryPageHeader.V.NumValues)
		size, values = size+int64(h.UncompressedPageSize), values+max(count, 0)
		if size > r.limit || bytesPerValue*values > r.limit || count > maxListPage && r.Columns[column].listLevel > 0 {
			return ErrExpands
		}
		return nil
	})
	if err != nil {
		return err
	}
	var pages expander
	return r.eachPage(ctx, content, func(_ int, codec format.CompressionCodec, h *format.PageHeader, data []byte) error {
		claimed := int(h.UncompressedPageSize)
		if v2, ok := h.DataPageHeaderV2.Get(); ok { // Its levels come first, and are not compressed.
			levels := int(v2.DefinitionLevelsByteLength + v2.RepetitionLevelsByteLength)
			if data, claimed = data[levels:], claimed-levels; v2.IsCompressed.Valid && !v2.IsCompressed.V {
				codec = format.Uncompressed
			}
		}
		size, err := pages.size(codec, data, claimed)
		if err == nil && size != claimed {
			err = errors.New("a page does not have the size that it claims")
		}
		return err
	})
}

func (r *Reader) eachPage(ctx context.Context, content *io.SectionReader,
	yield func(column int, codec format.CompressionCodec, header *format.PageHeader, data []byte) error,
) error {
	var data []byte
	chunk, unread := bufio.NewReader(nil), content.Size()
	for _, group := range r.file.Metadata().RowGroups {
		for column := range group.Columns {
			m := &group.Columns[column].MetaData
			if unread -= m.TotalCompressedSize; unread < 0 || m.TotalCompressedSize < 0 {
				return errors.New("its columns are larger than the file")
			}
			start := m.DataPageOffset
			if m.DictionaryPageOffset != 0 {
				start = m.DictionaryPageOffset
			}
			chunk.Reset(io.NewSectionReader(content, start, m.TotalCompressedSize))
			for _, end := chunk.Peek(1); end == nil; _, end = chunk.Peek(1) {
				var h format.PageHeader
				if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(chunk)).Decode(&h); err != nil {
					return err
				}
				if h.UncompressedPageSize < 0 || h.CompressedPageSize < 0 || int64(h.CompressedPageSize) > m.TotalCompressedSize {
					return errors.New("a page is larger than its column")
				}
				data = slices.Grow(data[:0], int(h.CompressedPageSize))[:h.CompressedPageSize]
				if _, err := io.ReadFull(chunk, data); err != nil {
					return err
				}
				if err := errors.Join(ctx.Err(), yield(column, m.Codec, &h, data)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// expander measures compressed pages.
type expander struct {
	zstd    *zstd.Decoder
	scratch []byte
}

// size gives a page's size once expanded, going no further than one byte past its claim.
func (e *expander) size(codec format.CompressionCodec, data []byte, claimed int) (size int, err error) {
	var stream io.Reader
	switch {
	case codec == format.Uncompressed, len(data) == 0:
		return len(data), nil
	case codec == format.Snappy:
		return snappy.DecodedLen(data)
	case codec == format.Lz4Raw:
		e.scratch = slices.Grow(e.scratch[:0], claimed+1)
		return lz4.UncompressBlock(data, e.scratch[:claimed+1])
	case codec == format.Gzip:
		stream, err = gzip.NewReader(bytes.NewReader(data))
	case codec == format.Brotli:
		stream = brotli.NewReader(bytes.NewReader(data))
	case codec == format.Zstd:
		if e.zstd == nil {
			e.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // It starts no goroutine, and needs no Close.
		}
		stream, err = e.zstd, e.zstd.Reset(bytes.NewReader(data))
	default:
		err = fmt.Errorf("its compression, %v, is not one of snappy, zstd, gzip, brotli and LZ4_RAW", codec)
	}
	if err != nil {
		return 0, err
	}
	n, err := io.Copy(io.Discard, io.LimitReader(stream, int64(claimed)+1))
	return int(n), err
}
