// Package action holds the script of the GitHub Action, and its tests.
package action
