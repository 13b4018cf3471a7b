// Package installtest installs burstguard in each way that the manual offers, away from the checkout, and runs the
// result. Its tests compile for Lambda, so they only run under "make installs".
package installtest
